package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"time"
	"unicode/utf8"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/text/printable"
)

// jsonFormat rises only when a key is removed or changes its meaning.
const jsonFormat = 1

// WriteJSON writes a value and a newline, on one line if indent is empty. It
// escapes what JSON allows raw but a terminal acts on: C1 and bidirectional controls.
func WriteJSON(w io.Writer, value any, indent string) error {
	var raw bytes.Buffer
	encoder := json.NewEncoder(&raw)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	out := make([]byte, 0, raw.Len())
	for _, r := range raw.String() {
		if r > '~' && printable.Line(string(r)) != string(r) {
			out = fmt.Appendf(out, `\u%04x`, r)
		} else {
			out = utf8.AppendRune(out, r)
		}
	}
	_, err := w.Write(out)
	return err
}

type planJSON struct {
	Format int `json:"format"`
	diff.Plan
}

func framePlan(plan *diff.Plan) planJSON {
	framed := planJSON{jsonFormat, *plan}
	framed.Errors, framed.Jobs = listed(plan.Errors), listed(plan.Jobs)
	return framed
}

// listed makes an empty list [] and not null.
func listed[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

type historyJSON struct {
	Format int `json:"format"`
	*diff.History
}

// problemJSON is a problem as a line among events.
type problemJSON struct {
	Time      time.Time `json:"time"`
	Namespace string    `json:"namespace,omitempty"`
	ID        string    `json:"id,omitempty"`
	Kind      string    `json:"kind"`
	File      string    `json:"file,omitempty"`
	Line      int       `json:"line,omitempty"`
	Message   string    `json:"message"`
}

func problemEvent(kind string, p diff.Problem) problemJSON {
	return problemJSON{time.Now(), p.Namespace, p.Job, kind, p.File, p.Line, p.Message}
}
