package report

import (
	"strings"

	"github.com/jobctl/jobctl/diff"
)

// A Check is what reading a project's files found.
type Check struct {
	Errors   []diff.Problem   `json:"errors"`
	Warnings []diff.Problem   `json:"warnings,omitempty"`
	Jobs     []Declared       `json:"jobs"`
	Objects  []DeclaredObject `json:"objects,omitempty"`
	// Targets are those that were checked, if none was chosen.
	Targets []string `json:"targets,omitempty"`
}

// Declared is a job that loaded, and its file.
type Declared struct {
	diff.Key
	File string `json:"file"`
}

type checkJSON struct {
	Format int `json:"format"`
	Check
}

func (c Check) total() string {
	var t tally
	t.count(len(c.Jobs), "valid job")
	t.count(len(c.Objects), "valid object")
	t.count(len(c.Warnings), "warning")
	t.count(len(c.Errors), "error")
	return "Validate: " + t.or("no jobs") + "."
}

// Check writes the result of validating.
func (p *Printer) Check(c Check) error {
	p.Problems(c.Errors, c.Warnings)
	switch p.Format {
	case JSON:
		c.Errors, c.Jobs = listed(c.Errors), listed(c.Jobs)
		if err := WriteJSON(p.Out, checkJSON{jsonFormat, c}, "  "); err != nil {
			return err
		}
	case Text:
		if err := p.Out.write(func(g *page) { g.check(c, p.Verbose) }); err != nil {
			return err
		}
	}
	return p.publish(func() document { return document{title: c.total(), folds: problemFolds(c.Errors, c.Warnings)} })
}

func (p *page) check(c Check, verbose bool) {
	if verbose {
		var rows [][]span
		for _, j := range c.Jobs {
			rows = append(rows, []span{text(j.String()), {dim, j.File}})
		}
		for _, o := range c.Objects {
			rows = append(rows, []span{text(o.String()), {dim, o.File}})
		}
		p.table(rows)
	}
	if len(c.Targets) > 0 {
		p.line(span{dim, "Targets: " + strings.Join(c.Targets, ", ")})
	}
	p.line(span{bold, c.total()})
}
