package redact

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// spellings returns a line as written, and as a quoted string, JSON, a URL or base64 would carry it.
func spellings(line string) []string {
	inJSON, _ := json.Marshal(line) // a string always can be
	quoted := unquoted(strconv.Quote(line))
	all := []string{line, quoted, unquoted(string(inJSON)), url.QueryEscape(line), url.PathEscape(line)}
	// Python escapes all but ASCII, and PHP slashes too.
	all = append(all, asciiJSON(quoted), strings.ReplaceAll(asciiJSON(quoted), "/", `\/`))
	if plain, err := url.PathUnescape(line); err == nil && len(plain) >= shortestLiteral {
		all = append(all, plain)
	}
	return slices.Concat(all, inBase64(base64.StdEncoding, line), inBase64(base64.URLEncoding, line))
}

func unquoted(s string) string { return s[1 : len(s)-1] }

func asciiJSON(s string) string {
	var out strings.Builder
	for _, unit := range utf16.Encode([]rune(s)) {
		if unit < utf8.RuneSelf {
			out.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}

// inBase64 returns a line's encoding. The line may be part of a longer text, as in
// user:password, so it adds the characters that the line alone decides at each alignment.
func inBase64(encoding *base64.Encoding, line string) []string {
	all := []string{encoding.EncodeToString([]byte(line))}
	for before := range 3 {
		encoded := encoding.EncodeToString(append(make([]byte, before), line...))
		if own := encoded[(before*8+5)/6 : (before+len(line))*8/6]; len(own) >= shortestLiteral {
			all = append(all, own)
		}
	}
	return all
}

// An unwrapped text has lost its line breaks, since base64 and terminals break long values.
type unwrapped struct {
	text   string
	breaks []int // for each byte that was removed, its place in text
}

func unwrap(s string) unwrapped {
	var u unwrapped
	text := make([]byte, 0, len(s))
	for i := range len(s) {
		if s[i] == '\n' || s[i] == '\r' {
			u.breaks = append(u.breaks, len(text))
		} else {
			text = append(text, s[i])
		}
	}
	u.text = string(text)
	return u
}

// occurrences returns the places of a literal in the text as it was.
func (u unwrapped) occurrences(literal string) (spans []span) {
	for at := 0; ; {
		i := strings.Index(u.text[at:], literal)
		if i < 0 {
			return spans
		}
		start, end := at+i, at+i+len(literal)
		beforeStart, _ := slices.BinarySearch(u.breaks, start+1)
		beforeEnd, _ := slices.BinarySearch(u.breaks, end)
		spans = append(spans, span{start + beforeStart, end + beforeEnd})
		at = end
	}
}
