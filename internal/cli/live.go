package cli

import (
	"github.com/jobctl/jobctl/internal/report"
	"github.com/jobctl/jobctl/rollout"
	"github.com/jobctl/jobctl/tui"
)

// events returns where a run's events go, and what to call when the run is over.
// On a terminal, bars stand in for the lines that only count allocations.
func (r *rolloutFlags) events(t *terminal, p *report.Printer) (sink func(rollout.Event), done func()) {
	if r.plain || p.Format == report.JSON || !t.fancy(t.Err) {
		return p.Event, func() {}
	}
	progress := tui.StartProgress(t.Err, true)
	p.Err.Writer = progress
	sink = func(e rollout.Event) {
		if e.Object.Kind == "" {
			progress.Event(e)
		}
		if e.Kind != rollout.Progressed {
			p.Event(e)
		}
	}
	return sink, func() {
		progress.Stop()
		p.Err.Writer = t.Err
	}
}
