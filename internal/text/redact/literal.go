package redact

import (
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/nomad/api"
)

// shortestLiteral keeps values such as "true" or "8080" from blotting out a log.
const shortestLiteral = 6

// With returns a Redactor that also hides the secret values that these jobs
// hold, wherever they appear: a task may print one without its name.
func (r *Redactor) With(jobs ...*api.Job) *Redactor {
	if r == nil || r.valuesOnly {
		return r
	}
	c := collector{r, map[string]bool{}}
	for _, literal := range r.literals {
		c.found[literal] = true
	}
	for _, job := range jobs {
		c.walk(reflect.ValueOf(job), "")
	}
	return &Redactor{globs: r.globs, values: r.values, literals: slices.Sorted(maps.Keys(c.found))}
}

func (r *Redactor) findLiterals(s string) []span {
	var spans []span
	for _, literal := range r.literals {
		spans = append(spans, occurrences(s, literal)...)
	}
	return spans
}

func occurrences(s, literal string) (spans []span) {
	for at := 0; ; {
		i := strings.Index(s[at:], literal)
		if i < 0 {
			return spans
		}
		spans = append(spans, span{at + i, at + i + len(literal)})
		at += i + len(literal)
	}
}

// spellings returns a line as written, and as a quoted string or a URL would carry it.
func spellings(line string) []string {
	quoted := strconv.Quote(line)
	all := []string{line, quoted[1 : len(quoted)-1], url.QueryEscape(line)}
	if plain, err := url.PathUnescape(line); err == nil && len(plain) >= shortestLiteral {
		all = append(all, plain)
	}
	return all
}

type collector struct {
	redactor *Redactor
	found    map[string]bool
}

// walk visits every string. Only a map's keys count as names: the schema's own
// fields, such as key_file, hold no secrets.
func (c collector) walk(v reflect.Value, name string) {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		c.walk(v.Elem(), name)
	case reflect.Struct:
		for i := range v.NumField() {
			c.walk(v.Field(i), "")
		}
	case reflect.Map:
		for key, value := range v.Seq2() {
			c.walk(value, key.String())
		}
	case reflect.Slice:
		c.list(v, name)
	case reflect.String:
		c.text(name, v.String())
	case reflect.Int, reflect.Int64:
		c.named(name, strconv.FormatInt(v.Int(), 10))
	case reflect.Float64:
		c.named(name, strconv.FormatFloat(v.Float(), 'f', -1, 64))
	default:
	}
}

func (c collector) list(v reflect.Value, name string) {
	var args []string
	for i := range v.Len() {
		item := v.Index(i)
		c.walk(item, name)
		if arg, ok := item.Interface().(string); ok {
			args = append(args, arg)
			c.named(flagBefore(args, len(args)-1), arg)
		}
	}
}

func (c collector) text(name, value string) {
	c.named(name, value)
	for _, s := range c.redactor.find(value) {
		c.add(value[s.start:s.end])
	}
}

func (c collector) named(name, value string) {
	if c.redactor.Secret(name) && !harmless(value) {
		c.add(value)
		c.add(strings.TrimPrefix(value, authScheme.FindString(value)))
	}
}

// add records each line of a secret.
func (c collector) add(secret string) {
	for line := range strings.Lines(secret) {
		line = strings.TrimSpace(line)
		if len(line) < shortestLiteral || location(line) || harmless(line) {
			continue
		}
		for _, spelling := range spellings(line) {
			c.found[spelling] = true
		}
	}
}

// location reports whether a value such as that of TLS_KEY_FILE only says where
// a secret is kept. An error about that file has to stay readable.
func location(value string) bool {
	return slices.ContainsFunc([]string{"/etc/", "/run/", "/var/", "/local/", "/secrets/", "local/", "secrets/", "${NOMAD_", "-----"},
		func(prefix string) bool { return strings.HasPrefix(value, prefix) })
}
