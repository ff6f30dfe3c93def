package main

import (
	"encoding/base64"
	"slices"
	"strings"
	"time"

	"github.com/jobctl/jobctl/internal/lab"
)

// secretMark is a part of every secret, so one search finds any of them.
const secretMark = "Zq81hush"

const password = "pw" + secretMark + "x7"

// secretEnv has secrets as jobs have them. Those with the tag are in the diff of every release.
var secretEnv = map[string]string{
	"DB_PASSWORD":  password,
	"API_TOKEN":    secretMark + "-token-" + tagMark,
	"DATABASE_URL": "postgres://app:" + secretMark + "-url-" + tagMark + "@db/shop",
	"SETTINGS":     "- name: SMTP_PASSWORD\n  value: " + secretMark + "-pair-" + tagMark + "\n",
}

// logSecrets puts them where jobctl reads after a crash.
const logSecrets = `echo "connecting with $DB_PASSWORD to $DATABASE_URL" >&2; printf %s "$DB_PASSWORD" | base64 >&2`

// leak returns the first line of the text that has a secret or the token, or "".
func leak(text, token string) string {
	secrets := []string{secretMark, base64.RawStdEncoding.EncodeToString([]byte(password)), lab.PrometheusPassword, token}
	for line := range strings.Lines(text) {
		for _, secret := range secrets {
			if i := strings.Index(line, secret); i >= 0 {
				return strings.TrimSpace(line[max(0, i-100):min(len(line), i+60)])
			}
		}
	}
	return ""
}

// searchForSecrets judges promise 7 on a text that jobctl made. Each place counts once.
func (w *world) searchForSecrets(place, text string) {
	line := leak(text, w.cluster.Token)
	if line == "" {
		return
	}
	found := "a secret is in " + place + ": "
	w.with(func(h *history) {
		if !slices.ContainsFunc(h.findings, func(b breach) bool { return strings.HasPrefix(b.what, found) }) {
			h.findings = append(h.findings, breach{promise: 7, time: time.Now(), what: found + line})
		}
	})
}
