package report

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/jobctl/jobctl/diff"
)

// describe returns "file:line: message", as compilers write it and editors read it.
func describe(p diff.Problem) string {
	message := p.Message
	if p.Job != "" && !strings.Contains(message, p.Job+`"`) && !strings.Contains(message, strconv.Quote(p.Job)) {
		message = "job " + strconv.Quote(diff.Key{Namespace: p.Namespace, ID: p.Job}.String()) + ": " + message
	}
	switch {
	case p.File == "":
		return message
	case p.Line == 0:
		return p.File + ": " + message
	}
	return p.File + ":" + strconv.Itoa(p.Line) + ": " + message
}

// condensed tells a warning that many files share once, and names the next few.
func condensed(warnings []diff.Problem) []diff.Problem {
	const named = 3
	files := map[string][]string{}
	for _, w := range warnings {
		if w.File != "" {
			files[w.Message] = append(files[w.Message], w.File)
		}
	}
	var out []diff.Problem
	told := map[string]bool{}
	for _, w := range warnings {
		switch same := files[w.Message]; {
		case w.File == "" || len(same) <= 1+named:
			out = append(out, w)
		case !told[w.Message]:
			told[w.Message] = true
			out = append(out, w, diff.Problem{Message: fmt.Sprintf("the same in %s and %d more; --verbose lists them", strings.Join(same[1:1+named], ", "), len(same)-1-named)})
		}
	}
	return out
}

// problems puts the errors last, nearest to the prompt.
func (p *page) problems(errors, warnings []diff.Problem) {
	for _, w := range warnings {
		p.problem(span{yellow, "warning"}, w)
	}
	for _, e := range errors {
		p.problem(span{red, "error"}, e)
	}
}

func (p *page) problem(label span, problem diff.Problem) {
	all := lines(describe(problem))
	p.note("", label, all[0])
	// The rest may be meant for copying, as an ACL policy is.
	for _, l := range all[1:] {
		p.line(text("  " + l))
	}
	if problem.Excerpt != "" {
		p.quote("  ", problem.Excerpt)
	}
}
