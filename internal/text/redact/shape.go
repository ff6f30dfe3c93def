package redact

import (
	"regexp"
	"strings"
)

// A shape is a secret that is known by its looks. The pattern's first group is
// the secret; the hint spares most texts the search.
type shape struct {
	hint    string
	pattern *regexp.Regexp
}

// shellWord is one argument of a command, in quotes or not.
const shellWord = `('[^'\n]*'|"[^"\n]*"|[^\s"']+)`

var passwordOfMySQL = regexp.MustCompile(`(?:^|[\s"'/])(?:mysql|mariadb)[\w-]* (?:(?:[^\n|;&]|\\\n)*?\s)?-p` + shellWord)

var shapes = []shape{
	// A log may be cut inside a key, so the end of the text closes one too.
	{"private key", regexp.MustCompile(`(?s)-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----(.*?)(?:-----END |\z)`)},
	{"private key", regexp.MustCompile(`(?m)((?:^[ \t]*[A-Za-z0-9+/=]+\r?\n)+)[ \t]*-----END [A-Z0-9 ]*PRIVATE KEY`)},
	// People leave @ and / unescaped in passwords, so the last @ ends one; a port and a path are none.
	{"://", regexp.MustCompile(`://(?:[^\s:/"'{]|\{\{[^{}]*\}\}|\{)*:((?:[^\s\d"']|\d+[^\s\d/"'])[^\s"']*|\d+)@`)},
	{"://", regexp.MustCompile(`(?i)\b(?:https?|nats)://([\w.~%-]{16,})@`)},
	{"@", regexp.MustCompile(`[\w.-]+:([^\s"']+)@(?:tcp[46]?\(|unix\(|/\w)`)},
	{"bearer ", regexp.MustCompile(`(?i)\bbearer +([\w.~+/=-]*[\d_][\w.~+/=-]*[\w=]|[\w.~+/=-]{16,})`)},
	{"curl ", regexp.MustCompile(`\bcurl [^\n]*?(?:-u|--user)[ =]+["']?[^\s:"']+:([^\s"']+)`)},
	{"mysql", passwordOfMySQL},
	{"mariadb", passwordOfMySQL},
	{"sshpass", regexp.MustCompile(`\bsshpass +-p *` + shellWord)},
	{"redis-cli", regexp.MustCompile(`\bredis-cli\b[^\n|;&]*? -a +` + shellWord)},
	{"password", regexp.MustCompile(`\b(?:machine\s+\S+\s+(?:login\s+\S+\s+)?|default\s+login\s+\S+\s+)password\s+(\S+)`)}, // .netrc
	// The hashes of htpasswd and crypt, whose dollars some files double.
	{"$", regexp.MustCompile(`(\$+(?:apr1|2[abxy]|[156y]\$+[\w./=]{3,}|argon2\w+\$+v=\d+\$+[\w=,]+)\$[\w./$+]{6,})`)},
	{"{sha}", regexp.MustCompile(`\{SHA\}([\w+/=]{20,})`)},
	{"identified by", regexp.MustCompile(`(?i)\bidentified by '([^'\n]+)'`)},
	{"hooks", regexp.MustCompile(`(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]+)`)},
	{"eyj", regexp.MustCompile(`\b(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)`)},
	{"gh", regexp.MustCompile(`\b(gh[pousr]_\w{20,})`)},
	{"pat", regexp.MustCompile(`\b((?:github_pat_|glpat-)[\w-]{20,})`)},
	{"hv", regexp.MustCompile(`\b(hv[sbr]\.[\w-]{20,})`)},
	{"xox", regexp.MustCompile(`\b(xox[abpr]-[\w-]{20,})`)},
}

// find returns the secrets in s that a name or a shape gives away.
func (r *Redactor) find(s string) []span {
	spans := r.findAssigned(s)
	lower := strings.ToLower(s)
	for _, shape := range shapes {
		if !strings.Contains(lower, shape.hint) {
			continue
		}
		for _, m := range shape.pattern.FindAllStringSubmatchIndex(s, -1) {
			if !harmless(strings.Trim(s[m[2]:m[3]], `\"'`)) {
				spans = append(spans, span{m[2], m[3]})
			}
		}
	}
	return spans
}
