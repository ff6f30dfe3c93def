package report

import (
	"slices"

	"github.com/jobctl/jobctl/diff"
)

// A Comparison says how the jobs of two targets differ.
type Comparison struct {
	From     string         `json:"from"`
	To       string         `json:"to"`
	Errors   []diff.Problem `json:"errors"`
	Warnings []diff.Problem `json:"warnings,omitempty"`
	Jobs     []Compared     `json:"jobs"`
}

// Compared is one job of a Comparison. Its key and file are those in To, if it is there.
type Compared struct {
	diff.Key
	File string `json:"file"`
	// OnlyIn names the target of a job that the other lacks.
	OnlyIn  string `json:"only_in,omitempty"`
	Differs bool   `json:"differs"`
	// Changes lead from the job in From to that in To.
	Changes []diff.Change `json:"changes,omitempty"`
}

// Differs reports whether any job does.
func (c Comparison) Differs() bool {
	return slices.ContainsFunc(c.Jobs, func(j Compared) bool { return j.Differs })
}

func (j Compared) verdict() string {
	switch {
	case j.OnlyIn != "":
		return "only in " + j.OnlyIn
	case j.Differs:
		return count(len(j.Changes), "difference")
	}
	return "the same"
}

func (c Comparison) total() string {
	var different, same int
	only := map[string]int{}
	for _, j := range c.Jobs {
		switch {
		case j.OnlyIn != "":
			only[j.OnlyIn]++
		case j.Differs:
			different++
		default:
			same++
		}
	}
	var t tally
	t.add(different, "different")
	t.add(only[c.From], "only in "+c.From)
	t.add(only[c.To], "only in "+c.To)
	t.add(same, "the same")
	t.count(len(c.Errors), "error")
	return "Compare " + c.From + " → " + c.To + ": " + t.or("no jobs") + "."
}

// Comparison writes the result of compare.
func (p *Printer) Comparison(c Comparison) error {
	if err := p.publish(c.document); err != nil {
		return err
	}
	if p.Format != Text {
		p.Problems(c.Errors, c.Warnings)
	}
	switch p.Format {
	case JSON:
		c.Errors, c.Jobs = listed(c.Errors), listed(c.Jobs)
		return WriteJSON(p.Out, struct {
			Format int `json:"format"`
			Comparison
		}{jsonFormat, c}, "  ")
	case Text:
		problems := &diff.Plan{Errors: c.Errors, Warnings: c.Warnings}
		return p.totalled(p.Out, problems, c.total(), func(g *page) { g.compared(c.Jobs, p.Verbose) })
	}
	return nil
}

func (p *page) compared(jobs []Compared, verbose bool) {
	for _, j := range jobs {
		if j.Differs || verbose {
			p.line(span{bold, j.ID}, text("  "+j.verdict()), span{dim, "  " + j.File})
			p.changes("    ", j.Changes)
			p.gap()
		}
	}
}

func (c Comparison) document() document {
	d := document{title: markdownText(c.total()), titles: []string{"Job", "Result"}, folds: problemFolds(c.Errors, c.Warnings)}
	for _, j := range c.Jobs {
		if j.Differs {
			d.rows = append(d.rows, []span{text(j.ID), text(j.verdict())})
		}
		if len(j.Changes) > 0 {
			d.folds = append(d.folds, fold{summary: j.ID, language: "diff", lines: diffLines(j.Changes)})
		}
	}
	return d
}
