package document

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/jobctl/jobctl/internal/object"
	"github.com/jobctl/jobctl/internal/text/pattern"
)

// A Writer describes an object once, for two uses: as a file, and as the fields to compare.
// It leaves out what is empty. The zero value is ready to use.
type Writer struct {
	text   strings.Builder
	path   []string
	fields object.Fields
}

// Text returns the file.
func (w *Writer) Text() []byte { return []byte(strings.TrimPrefix(w.text.String(), "\n")) }

// Fields returns the values by path. Those of repeated blocks are joined.
func (w *Writer) Fields() object.Fields { return w.fields }

// Hash returns a digest of the fields, which the layout of a file does not change.
func (w *Writer) Hash() string { return object.Digest(fmt.Appendf(nil, "%q", w.fields)) }

func (w *Writer) line(text string) {
	w.text.WriteString(strings.Repeat("  ", len(w.path)) + text + "\n")
}

var plainKey = pattern.Lazy(`^[A-Za-z_][\w-]*$`)

func (w *Writer) set(name, source, shown string) {
	if plainKey().MatchString(name) {
		w.line(name + " = " + source)
	} else {
		w.line(quote(name) + " = " + source)
	}
	if w.fields == nil {
		w.fields = object.Fields{}
	}
	path := strings.Join(append(slices.Clone(w.path), name), ".")
	if earlier := w.fields[path]; earlier != "" {
		shown = earlier + ", " + shown
	}
	w.fields[path] = shown
}

// opening finds "${", with the rest of it if that is a plain name.
var opening = pattern.Lazy(`\$\{([\w.-]*\})?`)

// quote escapes each "${" but a plain one, since HCL reads no escapes up to its closing brace.
func quote(s string) string {
	return opening().ReplaceAllStringFunc(strconv.Quote(s), func(found string) string {
		if found == "${" {
			return `\u0024{`
		}
		return found
	})
}

// String writes a string.
func (w *Writer) String(name, value string) {
	if value != "" {
		w.set(name, quote(value), value)
	}
}

// Bool writes a boolean, unless it is nil.
func (w *Writer) Bool(name string, value *bool) {
	if value != nil {
		w.set(name, strconv.FormatBool(*value), strconv.FormatBool(*value))
	}
}

// Strings writes a list, unless it is nil.
func (w *Writer) Strings(name string, values []string) {
	if values == nil {
		return
	}
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = quote(value)
	}
	source := "[" + strings.Join(quoted, ", ") + "]"
	w.set(name, source, source)
}

// Bytes writes a size.
func (w *Writer) Bytes(name string, size int64) {
	if size != 0 {
		w.String(name, Size(size))
	}
}

// Size returns a size exactly, in the largest unit that divides it.
func Size(size int64) string {
	for _, unit := range []struct {
		name  string
		bytes int64
	}{
		{"TiB", humanize.TiByte}, {"TB", humanize.TByte}, {"GiB", humanize.GiByte}, {"GB", humanize.GByte},
		{"MiB", humanize.MiByte}, {"MB", humanize.MByte}, {"KiB", humanize.KiByte}, {"kB", humanize.KByte},
	} {
		if size%unit.bytes == 0 {
			return fmt.Sprint(size/unit.bytes, unit.name)
		}
	}
	return fmt.Sprint(size, "B")
}

// Map writes a block of strings. Here an empty value counts.
func (w *Writer) Map(name string, values map[string]string) {
	if len(values) == 0 {
		return
	}
	w.Block(name, func() {
		for _, key := range slices.Sorted(maps.Keys(values)) {
			shown := values[key]
			if shown == "" {
				shown = `""`
			}
			w.set(key, quote(values[key]), shown)
		}
	})
}

// Block writes a block, whose contents body writes.
func (w *Writer) Block(name string, body func()) {
	if len(w.path) == 0 {
		w.text.WriteString("\n")
	}
	w.line(name + " {")
	w.path = append(w.path, name)
	body()
	w.path = w.path[:len(w.path)-1]
	w.line("}")
}
