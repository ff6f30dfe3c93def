package report

import (
	"strconv"

	"github.com/jobctl/jobctl/rollout"
)

func (p *page) previews(previews []*rollout.Preview) {
	for _, v := range previews {
		p.gap()
		p.note("", span{bold, v.String()}, v.Diagnosis)
		for i, step := range v.Steps {
			p.line(span{cyan, "  " + strconv.Itoa(i+1) + ". "}, text(oneLine(step)))
		}
		for _, warning := range v.Warnings {
			p.note("  ", span{yellow, "warning"}, warning)
		}
		if v.Reason != "" && v.Reason != v.Diagnosis {
			p.note("  ", span{outcomeTone(v.Outcome), Spoken(v.Outcome)}, v.Reason)
		}
	}
}
