package redact

import (
	"maps"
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
	c := collector{r, map[string]bool{}, shortestLiteral}
	for _, literal := range r.literals {
		c.found[literal] = true
	}
	for _, job := range jobs {
		c.walk(reflect.ValueOf(job), "")
	}
	return &Redactor{globs: r.globs, values: r.values, literals: slices.Sorted(maps.Keys(c.found))}
}

// WithSecrets is With for values that are known to be secret.
func (r *Redactor) WithSecrets(secrets ...string) *Redactor {
	return r.With(&api.Job{Meta: map[string]string{"secret": strings.Join(secrets, "\n")}})
}

// shortestPart keeps a value such as 1 from being taken for a part of every secret with that digit.
const shortestPart = 3

// HeldAsSecret reports whether a value is a secret of one of the jobs, however short, or a part of one.
func (r *Redactor) HeldAsSecret(value string, jobs ...*api.Job) bool {
	if r == nil || r.valuesOnly {
		return false
	}
	c := collector{r, map[string]bool{}, 1}
	for _, job := range jobs {
		c.walk(reflect.ValueOf(job), "")
	}
	value = strings.TrimSpace(value)
	for secret := range c.found {
		if secret == value || len(value) >= shortestPart && strings.Contains(secret, value) {
			return true
		}
	}
	return false
}

func (r *Redactor) findLiterals(s string) []span {
	if len(r.literals) == 0 {
		return nil
	}
	var spans []span
	text := read(s)
	for _, literal := range r.literals {
		spans = append(spans, text.occurrences(literal)...)
	}
	return spans
}

type collector struct {
	redactor *Redactor
	found    map[string]bool
	shortest int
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
	if c.redactor.hides(name, value) {
		c.add(value)
		c.add(strings.TrimPrefix(value, authScheme().FindString(value)))
	}
}

// add records each line of a secret.
func (c collector) add(secret string) {
	for line := range strings.Lines(secret) {
		line = strings.TrimSpace(line)
		frame := strings.HasPrefix(line, "-----") // of a PEM block
		if len(line) < c.shortest || frame || harmless(line) || setting("", line) {
			continue
		}
		for _, spelling := range spellings(line) {
			c.found[spelling] = true
		}
	}
}
