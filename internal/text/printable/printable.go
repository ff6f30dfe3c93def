package printable

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Line returns s as one line of visible text. Control characters, newlines,
// invalid UTF-8 and bidirectional controls appear as Go escapes, such as \x1b.
func Line(s string) string { return escape(s, "") }

// Text is Line, but keeps newlines and tabs. CRLF counts as a newline.
func Text(s string) string { return escape(strings.ReplaceAll(s, "\r\n", "\n"), "\n\t") }

func escape(s, keep string) string {
	var out strings.Builder
	done := 0
	for i := 0; i < len(s); {
		r, size := utf8.DecodeRuneInString(s[i:])
		invalid := r == utf8.RuneError && size == 1
		if invalid || (acts(r) && !strings.ContainsRune(keep, r)) {
			quoted := strconv.QuoteToASCII(s[i : i+size])
			out.WriteString(s[done:i])
			out.WriteString(quoted[1 : len(quoted)-1])
			done = i + size
		}
		i += size
	}
	if done == 0 {
		return s
	}
	return out.String() + s[done:]
}

// acts reports whether r moves the cursor or reorders the text around it.
func acts(r rune) bool {
	return unicode.IsControl(r) || (r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp))
}
