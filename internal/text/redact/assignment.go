package redact

import (
	"strings"
	"unicode"

	"github.com/jobctl/jobctl/internal/text/pattern"
)

// An assignment is a secret name within a text, and what stands around it.
type assignment struct {
	text      string
	name      string
	start     int  // of the name
	end       int  // of the name
	opensLine bool // nothing but indentation, a list's dash or a word such as "export" comes first
	// quotedOpensLine says the same of a name in quotes.
	quotedOpensLine bool
}

// findAssigned returns the values that follow secret names.
func (r *Redactor) findAssigned(s string) []span {
	var spans []span
	opensLine, afterQuote := true, false
	for i := 0; i < len(s); {
		if !nameByte(s[i]) {
			afterQuote = opensLine && (s[i] == '"' || s[i] == '\'')
			opensLine = s[i] == '\n' || (opensLine && strings.IndexByte(" \t#$", s[i]) >= 0)
			i++
			continue
		}
		a := assignment{text: s, start: i, opensLine: opensLine, quotedOpensLine: afterQuote}
		for i < len(s) && nameByte(s[i]) {
			i++
		}
		a.name, a.end = s[a.start:i], i
		opensLine = opensLine && a.leadsToName()
		name := strings.TrimLeft(a.name, "-")
		if !r.Secret(name) {
			continue
		}
		if pair, ok := a.paired(a.end); ok {
			a = pair
		} else if value := a.pairedBefore(a.start); r.hides(name, s[value.start:value.end]) {
			spans = append(spans, value)
		}
		spans = append(spans, r.findBelow(a)...)
		value := a.value()
		if value.end <= value.start || a.labelsPair(value) {
			continue
		}
		if r.hides(name, s[value.start:value.end]) && !a.refersInHCL(value) {
			spans = append(spans, value)
		}
		i = value.end
	}
	return spans
}

// setters are the words with which shells, Dockerfiles and web servers begin a line that gives a name a value.
var setters = set("- export ENV ARG setenv SetEnv fastcgi_param uwsgi_param proxy_set_header")

// leadsToName reports whether the word only introduces the next one. "set" also begins advice.
func (a assignment) leadsToName() bool {
	return setters[a.name] || (a.name == "set" && strings.HasPrefix(a.text[a.end:], " $"))
}

var hclReference = pattern.Lazy(`^ += +(?:var|local)(?:\.[\w-]+|\[\d+\])+,?\s*$`)

// refersInHCL tells password = var.db from "var.db" in quotes, which is a value like any other.
func (a assignment) refersInHCL(value span) bool {
	return hclReference().MatchString(strings.TrimPrefix(a.text[a.end:value.end], `"`))
}

// labelsPair reports whether the value is itself a name, as in key="Theme" value="dark".
func (a assignment) labelsPair(value span) bool {
	if !strings.EqualFold(a.name, "key") {
		return false
	}
	_, paired := a.paired(value.end)
	return paired || a.pairedBefore(value.start) != span{}
}

func nameByte(c byte) bool {
	return c == '_' || c == '-' || c == '.' || ('0' <= c && c <= '9') || ('a' <= c|0x20 && c|0x20 <= 'z')
}

var (
	equals        = pattern.Lazy(`^(?:\\?["']\]?)?[ \t]*(?:=>|:=|=)[ \t]*`)
	colon         = pattern.Lazy(`^(\\?["'])?[ \t]*:[ \t]*`)
	nextInList    = pattern.Lazy(`^["'],\s*["']`)
	nextInTuple   = pattern.Lazy(`^,\s*(?:<<)?"`)
	authScheme    = pattern.Lazy(`^(?i:bearer|basic|token|digest) +`)
	characterData = pattern.Lazy(`(?s)^>\s*<!\[CDATA\[(.*?)(?:\]\]>|\z)`)
	directive     = pattern.Lazy(`^("[^"\n]*"|'[^'\n]*'|[^\s;]+);?[ \t]*(?:\r?\n|\z)`)
)

// value returns the value given to the name, or nothing if this is no assignment.
func (a assignment) value() span {
	rest := a.text[a.end:]
	flag := a.name[0] == '-'
	if m := equals().FindString(rest); m != "" {
		return a.valueAt(a.end + len(m))
	}
	if m := colon().FindStringSubmatch(rest); m != nil {
		return a.afterColon(a.end+len(m[0]), m[1] != "")
	}
	if a.before() == '<' && strings.HasPrefix(rest, ">") {
		if m := characterData().FindStringSubmatchIndex(rest); m != nil {
			return span{a.end + m[2], a.end + m[3]}
		}
		if content, after, _ := strings.Cut(rest[1:], "<"); strings.HasPrefix(after, "/") {
			return span{a.end + 1, a.end + 1 + len(content)}
		}
	}
	if m := nextInList().FindString(rest); m != "" && (flag || a.firstArgument()) && !strings.HasPrefix(rest[len(m):], "--") {
		return a.valueAt(a.end + len(m) - 1)
	}
	if m := nextInTuple().FindString(rest); m != "" && a.before() == '{' { // Erlang
		return a.valueAt(a.end + len(m) - 1)
	}
	if gap := len(rest) - len(strings.TrimLeft(rest, " \t")); gap > 0 {
		return a.afterSpace(a.end+gap, flag)
	}
	return span{}
}

// firstArgument reports whether the name opens a call, as in define('DB_PASSWORD', 'x').
func (a assignment) firstArgument() bool {
	return a.start > 0 && strings.HasSuffix(strings.TrimRight(a.text[:a.start-1], " "), "(")
}

func (a assignment) before() byte {
	if a.start == 0 {
		return '\n'
	}
	return a.text[a.start-1]
}

// afterColon tells "password: hunter2" from "wrong token: set NOMAD_TOKEN".
func (a assignment) afterColon(at int, quotedName bool) span {
	rest := a.text[at:]
	if quotedName && (rest == "" || strings.IndexByte(`"'\[0123456789`, rest[0]) >= 0 || a.opensLine) {
		return a.valueAt(at)
	}
	// A path, a host or an image, as in /run/secrets:/secrets, or a quoted name in a message.
	if quotedName || a.before() == '/' || strings.HasPrefix(rest, "//") || strings.HasPrefix(rest, ":") {
		return span{}
	}
	if scheme := authScheme().FindString(rest); scheme != "" && strings.HasSuffix(strings.ToLower(a.name), "authorization") {
		return a.valueAt(at + len(scheme))
	}
	if a.prose(rest) {
		return span{}
	}
	return a.valueAt(at)
}

// afterSpace finds the value of a flag, or of a directive such as "requirepass x".
func (a assignment) afterSpace(at int, flag bool) span {
	rest := a.text[at:]
	switch {
	case strings.HasPrefix(rest, "-") || startsMessage(rest):
		return span{}
	case flag:
		at += len(continuation().FindString(rest))
		a.opensLine = false
		return a.valueAt(at)
	case strings.HasPrefix(rest, "'") && strings.EqualFold(a.name, "password"): // SQL
		return a.valueAt(at)
	case !a.opensLine:
		return span{}
	}
	m := directive().FindStringSubmatch(rest)
	if m == nil || m[1] == "{" || (a.commonNoun() && letters(strings.TrimRight(m[1], ".!"))) {
		return span{}
	}
	return a.valueAt(at)
}

// messageWords start what follows a colon in an error message, and no real secret.
var messageWords = set(`a an the it is are was has have no not none null nil yes true false set use pass give run to or and for if in of
	with from cannot can't could must missing invalid expired required empty unknown unexpected unable failed error
	permission denied forbidden unauthorized incorrect wrong bad context connection open read get put post dial
	rpc acl eof timeout flag option changed updated rejected accepted ok`)

// longestWord keeps a text with no spaces from being searched again at each name.
const longestWord = 64

func firstWord(s string) (word, rest string) {
	end := min(len(s), longestWord)
	if i := strings.IndexAny(s[:end], " \t\r\n"); i >= 0 {
		end = i
	}
	return s[:end], s[end:]
}

func startsMessage(s string) bool {
	word, _ := firstWord(s)
	return messageWords[strings.ToLower(strings.TrimRight(word, ".,:;)"))]
}

// prose reports whether what follows the name's colon goes on with a sentence.
func (a assignment) prose(s string) bool {
	if a.opensLine {
		word, _ := firstWord(s)
		return word == "true" || word == "false" || word == "null"
	}
	if startsMessage(s) {
		return true
	}
	word, rest := firstWord(s)
	return a.commonNoun() && len(word) < 16 && letters(strings.TrimRight(word, ":,")) && strings.HasPrefix(rest, " ")
}

var commonNouns = set("token tokens key keys secret secrets credential credentials auth authorization signature pass cookie")

// commonNoun reports whether the name is a word that messages use all the time.
func (a assignment) commonNoun() bool { return commonNouns[strings.ToLower(a.name)] }

func letters(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool { return !unicode.IsLetter(r) })
}
