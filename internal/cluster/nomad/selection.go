package nomad

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/jobctl/jobctl/internal/job"
)

// A Selection says which jobs a list is about.
type Selection struct {
	job.Scope
	// IDs asks for all that Nomad has of these jobs; a list may bring others too. Without
	// IDs, a list is about every job, and has only what has not ended well.
	IDs []string
	// Dispatched adds the children of parameterized jobs to every job. There may be thousands.
	Dispatched bool
}

// dispatchedID matches the ID that Nomad gives to the child of a parameterized job.
var dispatchedID = regexp.MustCompile(`/dispatch-.*[0-9]+-[0-9a-f]{8}$`)

// LooksDispatched reports whether an ID is like that of a parameterized job's child.
func LooksDispatched(id string) bool { return dispatchedID.MatchString(id) }

// jobs returns the path that lists the jobs.
func (s Selection) jobs() string {
	switch {
	case len(s.IDs) == 1:
		return filtered(JobTable, "ID matches "+anyOf(s.IDs)) + "&prefix=" + url.QueryEscape(s.IDs[0])
	case len(s.IDs) > 0:
		return filtered(JobTable, "ID matches "+anyOf(s.IDs))
	case s.Dispatched:
		return "/v1/jobs"
	}
	return filtered(JobTable, "Dispatched == false")
}

// belongings returns the path that lists what the jobs have in a table. The filter
// current says what counts of every job.
func (s Selection) belongings(table Table, current string) string {
	switch {
	case len(s.IDs) == 1 && s.Namespace != AllNamespaces:
		// This path spares the server a pass over the table, and wakes for this job alone.
		return jobPath(job.Key{ID: s.IDs[0]}, "/"+string(table)+"?all=true")
	case len(s.IDs) > 0:
		return filtered(table, "JobID matches "+anyOf(s.IDs))
	case s.Dispatched:
		return filtered(table, current)
	}
	return filtered(table, "("+current+") and JobID not matches `"+dispatchedID.String()+"`")
}

func filtered(table Table, filter string) string {
	return "/v1/" + string(table) + "?filter=" + url.QueryEscape(filter)
}

// longestPattern keeps a request line within the 8 KiB that common proxies take.
const longestPattern = 6000

// anyOf returns a quoted pattern that matches each of the IDs. If they are too many to
// name, it goes by their beginnings.
func anyOf(ids []string) string {
	const longestID = 200
	for length := longestID; ; length = length * 3 / 4 {
		terms := make([]string, len(ids))
		for i, id := range ids {
			if runes := []rune(id); len(runes) > length {
				terms[i] = literal(string(runes[:length]))
			} else {
				terms[i] = literal(id) + "$"
			}
		}
		slices.Sort(terms)
		if pattern := "`^(" + strings.Join(slices.Compact(terms), "|") + ")`"; len(url.QueryEscape(pattern)) <= longestPattern {
			return pattern
		}
	}
}

var special = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// literal escapes text for a pattern and for the quotes around that.
func literal(text string) string {
	return special.ReplaceAllStringFunc(text, func(c string) string { return fmt.Sprintf(`\x{%x}`, []rune(c)[0]) })
}
