package report

import (
	"slices"

	"github.com/jobctl/jobctl/diff"
)

func (p *Printer) hinted(problems []diff.Problem) []diff.Problem {
	if p.Hint == nil {
		return problems
	}
	problems = slices.Clone(problems)
	for i := range problems {
		problems[i].Message = p.Hint(problems[i].Message)
	}
	return problems
}
