package report

import (
	"strings"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/policy"
	"github.com/jobctl/jobctl/rollout"
)

// A Run is how a command that changes jobs ended.
type Run struct {
	// Command is the command's name, such as "apply".
	Command string
	// Plan is what was applied; nil for a command that names its jobs, whose
	// results are all shown.
	Plan    *diff.Plan
	Results []rollout.Result
}

func (r Run) errors() []diff.Problem {
	if r.Plan == nil {
		return nil
	}
	return r.Plan.Errors
}

func (r Run) shown(verbose bool) []rollout.Result {
	var shown []rollout.Result
	for _, result := range r.Results {
		if verbose || r.Plan == nil || result.Outcome != rollout.Unchanged {
			shown = append(shown, result)
		}
	}
	return shown
}

func (r Run) title() string { return strings.ToUpper(r.Command[:1]) + r.Command[1:] }

func (r Run) total() string {
	outcomes, held := map[rollout.Outcome]int{}, 0
	for _, result := range r.Results {
		if result.Held {
			held++
		} else {
			outcomes[result.Outcome]++
		}
	}
	errors, unchanged := outcomes[rollout.Errored]+len(r.errors()), outcomes[rollout.Unchanged]
	delete(outcomes, rollout.Errored)
	delete(outcomes, rollout.Unchanged)
	t := tallyOf(outcomes)
	t.add(held, "held")
	t.add(unchanged, "unchanged")
	t.count(errors, "error")
	return t.or("no jobs") + "."
}

func outcomeTone(o rollout.Outcome) tone {
	switch {
	case o == rollout.Unchanged:
		return dim
	case o == rollout.Blocked || o == rollout.AwaitingPromotion || o == rollout.Drifted:
		return yellow
	case !policy.Succeeded(o):
		return red
	}
	return green
}

// outcomeWord does not call it a failure that a person has taken a spec back.
func outcomeWord(o rollout.Outcome, held bool) span {
	if held {
		return span{yellow, "held"}
	}
	return span{outcomeTone(o), Spoken(o)}
}

func resultRow(r rollout.Result) []span {
	return []span{{bold, r.String()}, outcomeWord(r.Outcome, r.Held), {dim, duration(r.Duration)}, text(lines(r.Reason)[0])}
}

func (p *page) results(results []rollout.Result) {
	rows := make([][]span, len(results))
	for i, r := range results {
		rows[i] = resultRow(r)
	}
	c := measure(rows)
	for i, r := range results {
		p.line(c.align(rows[i])...)
		for _, l := range lines(r.Reason)[1:] {
			p.line(text("  " + l))
		}
	}
}
