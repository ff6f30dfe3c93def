package report

import (
	"regexp"
	"strings"

	"github.com/jobctl/jobctl/diff"
)

// Assignments are the result of set.
type Assignments struct {
	Job      string         `json:"job,omitempty"`
	Target   string         `json:"target,omitempty"`
	Errors   []diff.Problem `json:"errors"`
	Warnings []diff.Problem `json:"warnings,omitempty"`
	Values   []Assignment   `json:"values"`
}

// An Assignment is one variable. Old and New are HCL, with secrets masked.
type Assignment struct {
	Name    string `json:"name"`
	File    string `json:"file"`
	Old     string `json:"old,omitempty"`
	New     string `json:"new"`
	Changed bool   `json:"changed"`
}

// Assignments writes what set did.
func (p *Printer) Assignments(a Assignments) error {
	p.Problems(a.Errors, a.Warnings)
	if p.Format == JSON {
		a.Errors, a.Values = listed(a.Errors), listed(a.Values)
		return WriteJSON(p.Out, struct {
			Format int `json:"format"`
			Assignments
		}{jsonFormat, a}, "  ")
	}
	return p.Out.write(func(g *page) {
		for _, v := range a.Values {
			line := []span{{bold, v.File}, text(": " + v.Name + " = "), {green, hclLine(v.New)}}
			switch {
			case !v.Changed:
				line = append(line, span{dim, " (unchanged)"})
			case v.Old != "" && v.Old != v.New:
				line = append(line, span{dim, " (was " + hclLine(v.Old) + ")"})
			}
			g.line(line...)
		}
	})
}

var (
	lineBreak   = regexp.MustCompile(`\n *`)
	besideBrace = strings.NewReplacer("{\n", "{ ", "\n}", " }", "\n", ", ")
)

// hclLine writes an object on one line, as set would take it.
func hclLine(hcl string) string {
	return oneLine(besideBrace.Replace(lineBreak.ReplaceAllString(hcl, "\n")))
}
