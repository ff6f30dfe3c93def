package compare

import (
	"strings"

	"github.com/jobctl/jobctl/internal/text/redact"
)

// Text shows the change of a field that is no job's as a job's would be. "" is not set.
func Text(path, old, now string, r *redact.Redactor) Change {
	textOf := func(value string) node {
		if value == "" {
			return node{}
		}
		return node{shape: text, value: value}
	}
	name := path[strings.LastIndex(path, ".")+1:]
	return difference{place{path: path, names: []string{name}, free: true}, textOf(old), textOf(now)}.change(r)
}
