package printable

import (
	"flag"
	"os"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

func TestEscapes(t *testing.T) {
	for name, tc := range map[string]struct{ in, line, text string }{
		"plain text":           {`naïve 日本 👩‍💻 C:\x`, `naïve 日本 👩‍💻 C:\x`, `naïve 日本 👩‍💻 C:\x`},
		"a colour":             {"\x1b[31mred", `\x1b[31mred`, `\x1b[31mred`},
		"a window title":       {"\x1b]0;x\a", `\x1b]0;x\a`, `\x1b]0;x\a`},
		"an 8-bit introducer":  {"\u009b2J", `\u009b2J`, `\u009b2J`},
		"newlines and tabs":    {"a\n\tb", `a\n\tb`, "a\n\tb"},
		"CRLF":                 {"a\r\nb", `a\r\nb`, "a\nb"},
		"an overwritten line":  {"bad\rok\b", `bad\rok\b`, `bad\rok\b`},
		"invalid UTF-8":        {"a\xff\x9b", `a\xff\x9b`, `a\xff\x9b`},
		"reversed text":        {"a\u202eb", `a\u202eb`, `a\u202eb`},
		"a line separator":     {"a\u2028b", `a\u2028b`, `a\u2028b`},
		"a replacement symbol": {"\ufffd", "\ufffd", "\ufffd"},
	} {
		if got := Line(tc.in); got != tc.line {
			t.Errorf("%s: Line gives %q, want %q", name, got, tc.line)
		}
		if got := Text(tc.in); got != tc.text {
			t.Errorf("%s: Text gives %q, want %q", name, got, tc.text)
		}
	}
}

func TestAnyBytesComeOutSafe(t *testing.T) {
	piece := rapid.OneOf(rapid.String(), rapid.Map(rapid.SliceOf(rapid.Byte()), func(b []byte) string { return string(b) }))
	rapid.Check(t, func(t *rapid.T) {
		in := strings.Join(rapid.SliceOf(piece).Draw(t, "pieces"), "")
		line, text := Line(in), Text(in)
		for _, out := range []string{line, strings.NewReplacer("\n", "", "\t", "").Replace(text)} {
			if !utf8.ValidString(out) || strings.ContainsFunc(out, unicode.IsControl) {
				t.Fatalf("%q is not safe", out)
			}
		}
		if Line(line) != line || Text(text) != text {
			t.Fatal("a second pass changes the text")
		}
		if strings.Count(text, "\n") != strings.Count(in, "\n") {
			t.Fatal("Text changed the number of lines")
		}
	})
}
