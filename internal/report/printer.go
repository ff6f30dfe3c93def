package report

import (
	"io"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/rollout"
)

// A Format is a form of output.
type Format string

// The formats.
const (
	Text     Format = "text"
	JSON     Format = "json"
	Markdown Format = "markdown"
)

// A Stream is where text goes, and whether it is coloured there.
type Stream struct {
	io.Writer
	Color bool
}

// A Printer writes one command's results to Out in its format, and progress
// and problems to Err as text. It is for one goroutine at a time.
type Printer struct {
	Out, Err Stream
	Format   Format
	// Verbose also shows the jobs that need nothing.
	Verbose bool
	// GitHub, if set, adds annotations and a step summary.
	GitHub *GitHub
	// Hint, if set, completes the commands that a problem suggests.
	Hint func(message string) string

	// busy counts the jobs that are expected to make events, and column is their longest name.
	busy, column int
	// busyObjects counts the objects that are expected to make events.
	busyObjects int
	troubles    map[diff.Key][]rollout.Event
}

func (s Stream) write(fill func(*page)) error {
	p := page{color: s.Color}
	fill(&p)
	return p.writeTo(s)
}

// tell writes to Err. If that fails there is nowhere left to say so.
func (p *Printer) tell(fill func(*page)) { _ = p.Err.write(fill) }

// Say writes a remark to Err.
func (p *Printer) Say(message string) {
	p.tell(func(g *page) { g.line(text(message)) })
}

// Problems writes errors and warnings to Err.
func (p *Printer) Problems(errors, warnings []diff.Problem) {
	if !p.Verbose {
		warnings = condensed(warnings)
	}
	errors, warnings = p.hinted(errors), p.hinted(warnings)
	p.tell(func(g *page) { g.problems(errors, warnings) })
	p.annotate("warning", warnings...)
	p.annotate("error", errors...)
}

func (p *Printer) annotate(level string, problems ...diff.Problem) {
	if p.GitHub == nil {
		return
	}
	for _, problem := range problems {
		_, _ = io.WriteString(p.Err, annotation(level, problem))
	}
}

// publish writes a document wherever Markdown is wanted.
func (p *Printer) publish(build func() document) error {
	if p.GitHub != nil && p.GitHub.Summary != "" {
		if err := p.GitHub.summarize(build()); err != nil {
			p.Problems(nil, []diff.Problem{{Message: "cannot write the step summary: " + err.Error()}})
		}
	}
	if p.Format != Markdown {
		return nil
	}
	_, err := io.WriteString(p.Out, build().String())
	return err
}

// Plan writes a plan as the command's result.
func (p *Printer) Plan(plan *diff.Plan) error {
	return p.jobs(plan, planDocument, func() error { return p.planText(p.Out, plan) })
}

// Status writes a status.
func (p *Printer) Status(plan *diff.Plan) error {
	return p.jobs(plan, statusDocument, func() error {
		return p.totalled(p.Out, plan, "Status: "+statusTotal(plan), func(g *page) {
			g.status(plan.Jobs)
			g.objectStatus(statusObjects(plan, p.Verbose))
		})
	})
}

func (p *Printer) jobs(plan *diff.Plan, build func(*diff.Plan) document, asText func() error) error {
	if err := p.publish(func() document { return build(plan) }); err != nil {
		return err
	}
	if p.Format == Text {
		return asText()
	}
	p.Problems(plan.Errors, plan.Warnings)
	if p.Format == JSON {
		return WriteJSON(p.Out, framePlan(plan), "  ")
	}
	return nil
}

func (p *Printer) planText(to Stream, plan *diff.Plan) error {
	return p.totalled(to, plan, "Plan: "+planTotal(plan), func(g *page) {
		g.objects(plan, p.Verbose)
		for _, j := range plan.Jobs {
			if worthShowing(j) {
				g.gap()
				g.brief = j.Index == 0 && !p.Verbose
				g.job(j)
				g.gap()
			} else if p.Verbose {
				g.job(j)
			}
		}
		g.gap()
	})
}

// totalled puts the problems between the body and the total, where they are seen.
func (p *Printer) totalled(to Stream, plan *diff.Plan, total string, body func(*page)) error {
	if err := to.write(body); err != nil {
		return err
	}
	p.Problems(plan.Errors, plan.Warnings)
	return to.write(func(g *page) {
		g.freezes(plan.Freezes, p.Hint)
		g.line(span{bold, total})
	})
}

// History writes a job's versions.
func (p *Printer) History(h *diff.History) error {
	for _, warning := range h.Warnings {
		p.Problems(nil, []diff.Problem{{Message: warning}})
	}
	switch p.Format {
	case JSON:
		if err := WriteJSON(p.Out, historyJSON{jsonFormat, h}, "  "); err != nil {
			return err
		}
	case Text:
		if err := History(p.Out, h, p.Out.Color); err != nil {
			return err
		}
	}
	return p.publish(func() document { return historyDocument(h) })
}

// Previews writes what a command would do.
func (p *Printer) Previews(previews []*rollout.Preview) error {
	switch p.Format {
	case JSON:
		for _, v := range previews {
			line := *v
			line.Steps = listed(v.Steps)
			if err := WriteJSON(p.Out, line, ""); err != nil {
				return err
			}
		}
	case Text:
		if err := p.Out.write(func(g *page) { g.previews(previews) }); err != nil {
			return err
		}
	}
	return p.publish(func() document { return previewDocument(previews) })
}
