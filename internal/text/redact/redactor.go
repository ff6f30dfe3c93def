package redact

import (
	"cmp"
	"slices"
	"strings"

	"github.com/jobctl/jobctl/internal/text/pattern"
)

// Mask stands where a secret was.
const Mask = "(redacted)"

// A Redactor hides secrets. A nil Redactor hides nothing. It never changes, so
// goroutines may share one.
type Redactor struct {
	globs    []string
	literals []string
	values   *Values
	// valuesOnly says that nothing else is hidden.
	valuesOnly bool
}

// New returns a Redactor for the built-in names and for those that match one of
// the sensitive globs, in any letter case.
func New(sensitive []string) *Redactor {
	r := &Redactor{}
	for _, glob := range sensitive {
		r.globs = append(r.globs, flat(glob))
	}
	return r
}

// Text masks the secrets in free text, such as a log, an error or a template.
// The result has as many lines as s, so the two can be read side by side.
func (r *Redactor) Text(s string) string {
	if r == nil {
		return s
	}
	if r.valuesOnly {
		return mask(s, r.values.find(s))
	}
	return mask(s, slices.Concat(r.find(s), r.findLiterals(s), r.values.find(s)))
}

// Value masks the whole value when its name is secret, and otherwise the
// secrets within it. A value that only says where a secret comes from, such as
// ${secret.db.password}, stays readable, as do paths, quantities and switches.
func (r *Redactor) Value(name, value string) string {
	if r.hides(name, value) {
		return Mask
	}
	return r.Text(value)
}

// Args masks the secrets in a command line, where a flag may name the next word.
func (r *Redactor) Args(args []string) []string {
	out := make([]string, len(args))
	for i, arg := range args {
		out[i] = r.Value(flagBefore(args, i), arg)
	}
	return out
}

// MySQL's clients take -pPASSWORD. Their name may be in another field than their arguments.
var (
	gluedPassword = pattern.Lazy(`^-p\S*[^\s=]$`)
	mysqlArgument = pattern.Lazy(`^(?:(?:\S*/)?(?:mysql|mariadb)[\w-]*|-u|-uroot|--user(?:=.*)?)$`)
)

// flagBefore returns the flag whose value is args[i], if there is one.
func flagBefore(args []string, i int) string {
	if gluedPassword().MatchString(args[i]) && slices.ContainsFunc(args, mysqlArgument().MatchString) {
		return "password"
	}
	if i == 0 || !strings.HasPrefix(args[i-1], "-") || strings.ContainsAny(args[i-1], "= \n") || strings.HasPrefix(args[i], "--") {
		return ""
	}
	return strings.TrimLeft(args[i-1], "-")
}

// A span is the bytes of one secret within a text.
type span struct{ start, end int }

func mask(s string, spans []span) string {
	if len(spans) == 0 {
		return s
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	done := 0
	for i := 0; i < len(spans); {
		start, end := spans[i].start, spans[i].end
		for i++; i < len(spans) && spans[i].start <= end; i++ {
			end = max(end, spans[i].end)
		}
		out.WriteString(s[done:start])
		for line := range strings.Lines(s[start:end]) {
			if text := strings.TrimSpace(line); text != "" {
				line = strings.Replace(line, text, Mask, 1)
			}
			out.WriteString(line)
		}
		done = end
	}
	return out.String() + s[done:]
}
