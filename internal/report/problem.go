package report

import (
	"strconv"
	"strings"

	"github.com/jobctl/jobctl/diff"
)

// describe returns "file:line: message", as compilers write it and editors read it.
func describe(p diff.Problem) string {
	message := p.Message
	if p.Job != "" && !strings.Contains(message, p.Job) {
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
