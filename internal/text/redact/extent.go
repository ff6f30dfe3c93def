package redact

import (
	"strings"

	"github.com/jobctl/jobctl/internal/text/pattern"
)

var (
	blockScalar  = pattern.Lazy(`^[|>][+-]?\d?[ \t]*\r?\n`)
	heredoc      = pattern.Lazy(`^<<-?["']?(\w+)["']?\r?\n`)
	continuation = pattern.Lazy(`^\\\r?\n[ \t]*`)
	gluedOn      = pattern.Lazy(`^[\w!@#$%^*+~][^\s"']*["']`)
	shellQuote   = pattern.Lazy(`^` + quoteInShell)
	stringList   = pattern.Lazy(`^\[\s*((?:"(?:[^"\\]|\\.)*"|'[^']*')(?:\s*,\s*(?:"(?:[^"\\]|\\.)*"|'[^']*'))*)`)
)

// valueAt returns the extent of the value that starts at the given offset.
func (a assignment) valueAt(at int) span {
	rest := a.text[at:]
	if m := blockScalar().FindString(rest); m != "" {
		return a.indented(at + len(m))
	}
	if m := heredoc().FindStringSubmatch(rest); m != nil {
		return a.lines(at+len(m[0]), func(line string) bool { return strings.TrimSpace(line) != m[1] })
	}
	if m := stringList().FindStringSubmatchIndex(rest); m != nil {
		return span{at + m[2], at + m[3]}
	}
	for _, quote := range []string{`"""`, `'''`, `\"`, `"`, `'`, "`"} {
		if strings.HasPrefix(rest, quote) {
			return a.quoted(at+len(quote), quote)
		}
	}
	// A nested block has names of its own, and the text of a key has its shape.
	if word, _ := firstWord(rest); word == "{" || word == "[" || word == "=" || word == "-----BEGIN" || strings.HasPrefix(word, `{"`) {
		return span{}
	}
	return a.bare(at)
}

// quoted runs to the closing quote, or to the end of a text that was cut short.
func (a assignment) quoted(at int, quote string) span {
	end := at
	for end < len(a.text) {
		if strings.HasPrefix(a.text[end:], quote) {
			inner := shellQuote().FindString(a.text[end:])
			if inner == "" {
				break
			}
			end += len(inner) - 1
		} else if a.text[end] == '\\' {
			end++
		}
		end = a.step(end)
	}
	// A quote that was not escaped, as in "ab"cd", ends nothing.
	if rest := gluedOn().FindString(a.text[min(end+len(quote), len(a.text)):]); strings.HasSuffix(rest, quote) {
		end += len(rest)
	}
	return span{at, end}
}

// bare runs to whatever ends a value in the name's surroundings.
func (a assignment) bare(at int) span {
	stops := " \t\r\n"
	switch before := a.before(); {
	case a.opensLine:
		stops = "\r\n"
	case before == '?' || before == '&':
		stops += `&"'`
	case before == ';':
		stops = "\r\n;\""
	case (before == '"' || before == '\'') && a.text[a.end] == before:
		stops += ",}"
	case before == '"' || before == '\'':
		stops = "\r\n" + string(before)
	}
	end := at
	for end < len(a.text) && strings.IndexByte(stops, a.text[end]) < 0 {
		if a.text[end] == '\\' {
			end += max(0, len(continuation().FindString(a.text[end:]))-1)
		}
		end = a.step(end)
	}
	return span{at, end}
}

// longestAction bounds the search for the end of a template action.
const longestAction = 512

// step moves on by a byte, or by a template action, whose spaces and quotes end nothing.
func (a assignment) step(at int) int {
	at = min(at, len(a.text))
	if rest := a.text[at:min(at+longestAction, len(a.text))]; strings.HasPrefix(rest, "{{") {
		if end := strings.Index(rest, "}}"); end >= 0 {
			return at + end + 2
		}
	}
	return min(at+1, len(a.text))
}

// indented covers the lines of a YAML block scalar.
func (a assignment) indented(at int) span {
	depth := a.depth()
	return a.lines(at, func(line string) bool {
		return strings.TrimSpace(line) == "" || indentation(line) > depth
	})
}

func (a assignment) lines(at int, belongs func(line string) bool) span {
	end := at
	for line := range strings.Lines(a.text[at:]) {
		if !belongs(line) {
			break
		}
		end += len(line)
	}
	// The last newline stays, so that the next name is seen to open its line.
	return span{at, at + len(strings.TrimRight(a.text[at:end], "\r\n"))}
}
