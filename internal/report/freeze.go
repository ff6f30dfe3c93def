package report

import "github.com/jobctl/jobctl/diff"

// freezes says who froze what, why and until when.
func (p *page) freezes(freezes []diff.Freeze, hint func(string) string) {
	for _, f := range freezes {
		message := f.Describe()
		if hint != nil {
			message = hint(message)
		}
		p.note("", span{cyan, "freeze"}, message)
	}
}

func freezeFolds(plan *diff.Plan) []fold {
	return pageFold(count(len(plan.Freezes), "freeze"), true, func(p *page) { p.freezes(plan.Freezes, plan.Source.Hint) })
}

// Freezes writes what freeze or unfreeze has done, and the freezes that are in force after it.
func (p *Printer) Freezes(done string, freezes []diff.Freeze) error {
	if p.Format == JSON {
		return WriteJSON(p.Out, struct {
			Format  int           `json:"format"`
			Freezes []diff.Freeze `json:"freezes"`
		}{jsonFormat, listed(freezes)}, "  ")
	}
	return p.Out.write(func(g *page) {
		g.line(text(done))
		g.freezes(freezes, p.Hint)
	})
}
