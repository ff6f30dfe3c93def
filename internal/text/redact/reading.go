package redact

import (
	"encoding/hex"
	"encoding/json"
	"html"
	"regexp"
	"strings"

	"github.com/jobctl/jobctl/internal/text/pattern"
)

// quoteInShell is a single quote within single quotes, as a shell's trace and shlex write it.
const quoteInShell = `'(?:"'"|\\')'`

var (
	// Base64 and terminals break long values.
	lineBreak = pattern.Lazy(`[\r\n]`)
	// Every encoder chooses differently what to escape, so a text is decoded rather than a
	// secret encoded. Backslashes double each time that a string is quoted.
	escape      = pattern.Lazy(quoteInShell + `|[\r\n+]|(?:%|\\+x)[[:xdigit:]]{2}|&#?\w{1,8};|(?:\\+u[dD][89abAB][[:xdigit:]]{2})?\\+u[[:xdigit:]]{4}|\\+t?`)
	backslashes = pattern.Lazy(`\\+`)
)

// unescape returns what a match of escape stands for.
func unescape(s string) string {
	switch s = backslashes().ReplaceAllString(s, `\`); {
	case s == "+":
		return " "
	case s[0] == '\'':
		return "'"
	case s[0] == '&':
		return html.UnescapeString(s)
	case s[0] == '%' || strings.HasPrefix(s, `\x`):
		b, _ := hex.DecodeString(s[len(s)-2:])
		return string(b)
	}
	var text string
	_ = json.Unmarshal([]byte(`"`+s+`"`), &text) // a line break or a lone backslash stands for nothing
	return text
}

// A reading is a text with some of its escapes undone.
type reading struct {
	text string
	// sources has the place in the original of each byte, or is nil if nothing was undone.
	sources []span
}

func decode(s string, escapes *regexp.Regexp) reading {
	matches := escapes.FindAllStringIndex(s, -1)
	if matches == nil {
		return reading{text: s}
	}
	var text strings.Builder
	sources, done := make([]span, 0, len(s)), 0
	keepUpTo := func(end int) {
		for ; done < end; done++ {
			text.WriteByte(s[done])
			sources = append(sources, span{done, done + 1})
		}
	}
	for _, m := range matches {
		keepUpTo(m[0])
		plain := unescape(s[m[0]:m[1]])
		text.WriteString(plain)
		for range len(plain) {
			sources = append(sources, span{m[0], m[1]})
		}
		done = m[1]
	}
	keepUpTo(len(s))
	return reading{text.String(), sources}
}

// readings are the ways to read one text. What looks like an escape may be none, as in CORP\tom.
type readings []reading

func read(s string) readings {
	all := readings{{text: s}}
	if strings.ContainsAny(s, "\r\n") {
		all[0] = decode(s, lineBreak())
	}
	if strings.ContainsAny(s, `\%&+'`) {
		all = append(all, decode(s, escape()))
	}
	return all
}

// occurrences returns the places of a literal in the original text.
func (all readings) occurrences(literal string) (spans []span) {
	for _, r := range all {
		for at := 0; ; {
			i := strings.Index(r.text[at:], literal)
			if i < 0 {
				break
			}
			found := span{at + i, at + i + len(literal)}
			at = found.end
			if r.sources != nil {
				found = span{r.sources[found.start].start, r.sources[found.end-1].end}
			}
			spans = append(spans, found)
		}
	}
	return spans
}
