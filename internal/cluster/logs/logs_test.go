package logs

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"

	"github.com/jobctl/jobctl/internal/text/redact"
)

func TestLogLinesAreMaskedHoweverTheyArrive(t *testing.T) {
	const begin, end = "-----BEGIN RSA PRIVATE KEY-----", "-----END RSA PRIVATE KEY-----"
	for name, tc := range map[string]struct {
		log  string
		cut  bool
		want []string
	}{
		"plain lines":           {log: "one\r\n\ntwo\nthree", want: []string{"one", "", "two", "three"}},
		"a named secret":        {log: "DB_PASSWORD=hunter2-x\nok\n", want: []string{"DB_PASSWORD=" + redact.Mask, "ok"}},
		"a start within a line": {log: "RD=hunter2-x\nok\n", cut: true, want: []string{"ok"}},
		"a key over many lines": {log: begin + "\nMIIEow\nIBAAKC\n" + end + "\nok\n", want: []string{begin, redact.Mask, redact.Mask, end, "ok"}},
	} {
		for arrival, wrap := range map[string]func(io.Reader) io.Reader{"at once": iotest.DataErrReader, "byte by byte": iotest.OneByteReader} {
			t.Run(name+"/"+arrival, func(t *testing.T) {
				var got []string
				err := maskLines(wrap(strings.NewReader(tc.log)), tc.cut, redact.New(nil), func(lines []string) { got = append(got, lines...) })
				if d := cmp.Diff(tc.want, got); err != nil || d != "" {
					t.Errorf("error %v, lines (-want +got):\n%s", err, d)
				}
			})
		}
	}
}

func TestOverlongLogLineLosesItsEnd(t *testing.T) {
	var got []string
	log := strings.Repeat("x ", 2*longestLogLine) + "end\nnext\n"
	err := maskLines(strings.NewReader(log), false, nil, func(lines []string) { got = append(got, lines...) })
	if err != nil || len(got) != 2 || len(got[0]) > 2*longestLogLine || got[1] != "next" {
		t.Errorf("got %d lines and error %v, want a cut line and the next", len(got), err)
	}
}
