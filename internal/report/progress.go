package report

import (
	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/policy"
	"github.com/jobctl/jobctl/rollout"
)

// keptTroubles is how many of a job's last bad events a summary shows.
const keptTroubles = 5

// Intent writes a plan that is about to be applied. Where Out is kept for JSON
// or Markdown it goes to Err.
func (p *Printer) Intent(plan *diff.Plan) error {
	p.expectObjects(plan)
	if p.Format == Text {
		return p.planText(p.Out, plan)
	}
	if err := p.planText(p.Err, plan); err != nil {
		return err
	}
	return p.problemEvents(plan.Errors, plan.Warnings)
}

// Refusal writes the error that ended a command whose output is events.
func (p *Printer) Refusal(command string, problem diff.Problem) error {
	errors := []diff.Problem{problem}
	p.Problems(errors, nil)
	if err := p.problemEvents(errors, nil); err != nil {
		return err
	}
	return p.publish(func() document { return runDocument(Run{Command: command, Plan: &diff.Plan{Errors: errors}}, nil) })
}

func (p *Printer) problemEvents(errors, warnings []diff.Problem) error {
	if p.Format != JSON {
		return nil
	}
	for _, w := range warnings {
		if err := WriteJSON(p.Out, problemEvent("warning", w), ""); err != nil {
			return err
		}
	}
	for _, e := range errors {
		if err := WriteJSON(p.Out, problemEvent("error", e), ""); err != nil {
			return err
		}
	}
	return nil
}

// Expect names the jobs that will make events, so that their lines align.
func (p *Printer) Expect(jobs []diff.Key) {
	p.busy = len(jobs) + p.busyObjects
	for _, k := range jobs {
		p.column = max(p.column, min(width(k.String()), widest))
	}
}

func (p *Printer) expectObjects(plan *diff.Plan) {
	p.busyObjects = 0
	for _, o := range plannedObjects(plan) {
		if o.Pending() {
			p.busyObjects++
			p.column = max(p.column, min(width(o.String()), widest))
		}
	}
}

// Event writes an event as it happens. A rollout does not stop because nobody
// reads about it, so a failed write is left for Results to find.
func (p *Printer) Event(e rollout.Event) {
	if p.Format == JSON {
		_ = WriteJSON(p.Out, e, "")
		return
	}
	if e.Kind == rollout.Trouble || len(e.Details) > 0 {
		if p.troubles == nil {
			p.troubles = map[diff.Key][]rollout.Event{}
		}
		kept := p.troubles[e.Key]
		p.troubles[e.Key] = append(kept[max(len(kept)+1-keptTroubles, 0):], e)
	}
	// The result of a lone job follows at once, and says the same.
	if e.Kind == rollout.Finished && (e.Outcome == rollout.Unchanged || p.busy <= 1) {
		if len(e.Details) == 0 {
			return
		}
		e.Message = ""
	}
	// An interruption blocks every job at once, and their results follow too.
	if e.Outcome == rollout.Blocked {
		e.Message = ""
	}
	p.tell(func(g *page) { g.event(e, p.column) })
}

// Results writes how a run ended. In JSON each job's last event has said so.
func (p *Printer) Results(r Run) error {
	files := map[string]string{}
	if r.Plan != nil {
		for _, j := range r.Plan.Jobs {
			files[j.String()] = j.File
		}
		for _, o := range r.Plan.Objects {
			files[o.String()] = o.File
		}
	}
	for _, result := range r.Results {
		if !policy.Succeeded(result.Outcome) {
			p.annotate("error", diff.Problem{File: files[result.String()], Job: result.String(), Message: Spoken(result.Outcome) + ": " + result.Reason})
		}
	}
	if err := p.publish(func() document { return runDocument(r, p.troubles) }); err != nil {
		return err
	}
	to := p.Err
	if p.Format == Text {
		to = p.Out
	}
	return to.write(func(g *page) {
		shown := r.shown(p.Verbose)
		if r.Plan != nil && len(shown) > 0 {
			g.line()
		}
		g.results(shown)
		if r.Plan != nil || len(shown) > 1 {
			g.line(span{bold, r.title() + ": " + r.total()})
		}
	})
}
