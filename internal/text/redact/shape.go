package redact

import (
	"regexp"
	"strings"

	"github.com/jobctl/jobctl/internal/text/pattern"
)

// A shape is a secret that is known by its looks. The pattern's first group is
// the secret; the hint spares most texts the search.
type shape struct {
	hint    string
	pattern func() *regexp.Regexp
}

// shellWord is one argument of a command, in quotes or not.
const shellWord = `('[^'\n]*'|"[^"\n]*"|[^\s"']+)`

var passwordOfMySQL = pattern.Lazy(`(?:^|[\s"'/])(?:mysql|mariadb)[\w-]* (?:(?:[^\n|;&]|\\\n)*?\s)?-p` + shellWord)

var shapes = []shape{
	// A log may be cut inside a key, so the end of the text closes one too.
	{"private key", pattern.Lazy(`(?s)-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----(.*?)(?:-----END |\z)`)},
	{"private key", pattern.Lazy(`(?m)((?:^[ \t]*[A-Za-z0-9+/=]+\r?\n)+)[ \t]*-----END [A-Z0-9 ]*PRIVATE KEY`)},
	// People leave @ and / unescaped in passwords, so the last @ ends one; a port and a path are none.
	{"://", pattern.Lazy(`://(?:[^\s:/"'{]|\{\{[^{}]*\}\}|\{)*:((?:[^\s\d"']|\d+[^\s\d/"'])[^\s"']*|\d+)@`)},
	{"://", pattern.Lazy(`(?i)\b(?:https?|nats)://([\w.~%-]{16,})@`)},
	{"@", pattern.Lazy(`[\w.-]+:([^\s"']+)@(?:tcp[46]?\(|unix\(|/\w)`)},
	{"bearer ", pattern.Lazy(`(?i)\bbearer +([\w.~+/=-]*[\d_][\w.~+/=-]*[\w=]|[\w.~+/=-]{16,})`)},
	{"jdbc:oracle:", pattern.Lazy(`(?i)\bjdbc:oracle:\w+:[\w$#]+/([^\s"']+)@`)},
	{"stats auth", pattern.Lazy(`\bstats auth +[^\s:]+:(\S+)`)},                     // HAProxy
	{"user ", pattern.Lazy(`(?m)^[ \t]*user +\S+ +(?:on|off) (?:[^\n>]* )?>(\S+)`)}, // a Redis ACL
	{"curl ", pattern.Lazy(`\bcurl [^\n]*?(?:-u|--user)[ =]+["']?[^\s:"']+:([^\s"']+)`)},
	{"mysql", passwordOfMySQL},
	{"mariadb", passwordOfMySQL},
	{"sshpass", pattern.Lazy(`\bsshpass +-p *` + shellWord)},
	{"redis-cli", pattern.Lazy(`\bredis-cli\b[^\n|;&]*? -a +` + shellWord)},
	{"password", pattern.Lazy(`\b(?:machine\s+\S+\s+(?:login\s+\S+\s+)?|default\s+login\s+\S+\s+)password\s+(\S+)`)}, // .netrc
	// The hashes of htpasswd and crypt, whose dollars some files double.
	{"$", pattern.Lazy(`(\$+(?:apr1|2[abxy]|[156y]\$+[\w./=]{3,}|argon2\w+\$+v=\d+\$+[\w=,]+)\$[\w./$+]{6,})`)},
	{"{sha}", pattern.Lazy(`\{SHA\}([\w+/=]{20,})`)},
	{"identified by", pattern.Lazy(`(?i)\bidentified by '([^'\n]+)'`)},
	{"hooks", pattern.Lazy(`(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]+)`)},
	{"eyj", pattern.Lazy(`\b(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)`)},
	{"gh", pattern.Lazy(`\b(gh[pousr]_\w{20,})`)},
	{"pat", pattern.Lazy(`\b((?:github_pat_|glpat-)[\w-]{20,})`)},
	{"hv", pattern.Lazy(`\b(hv[sbr]\.[\w-]{20,})`)},
	{"xox", pattern.Lazy(`\b(xox[abpr]-[\w-]{20,})`)},
}

// find returns the secrets in s that a name or a shape gives away.
func (r *Redactor) find(s string) []span {
	spans := r.findAssigned(s)
	lower := strings.ToLower(s)
	for _, shape := range shapes {
		if !strings.Contains(lower, shape.hint) {
			continue
		}
		for _, m := range shape.pattern().FindAllStringSubmatchIndex(s, -1) {
			if !harmless(strings.Trim(s[m[2]:m[3]], `\"'`)) {
				spans = append(spans, span{m[2], m[3]})
			}
		}
	}
	return spans
}
