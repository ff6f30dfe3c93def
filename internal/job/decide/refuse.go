package decide

import (
	"fmt"
	"time"

	"github.com/jobctl/jobctl/internal/job/record"
)

// refuse turns away a run that has no say over the job.
func (p *pass) refuse() (Step, bool) {
	r := p.Record
	var step Step
	switch {
	case p.goal.Foreign(r) && !p.goal.Adopt:
		return finish(Errored, "the job belongs to %s; take it over with --adopt, or give one of the two another name", Describe(r.Owner)), true
	case r.Suspension != (record.Suspension{}):
		step = finish(Blocked, "%s; end that with %s", suspended(r), p.command("unsuspend"))
		p.verdict = Verdict{Action: Hold, Sync: Suspended, Reason: step.Reason}
	case p.goal.Behind != "" && !p.memory.Following:
		step = finish(Blocked, "%s", p.goal.Behind)
		p.verdict = Verdict{Action: Hold, Sync: Ahead, Reason: step.Reason}
	default:
		return Step{}, false
	}
	return step, true
}

// Describe names an owner in a sentence.
func Describe(o record.Owner) string {
	text := "an unnamed project"
	if o.Project != "" {
		text = fmt.Sprintf("project %q", o.Project)
	}
	if o.Target != "" {
		text += fmt.Sprintf(", target %q", o.Target)
	} else {
		text += ", with no target"
	}
	return text
}

const minuteInUTC = "2006-01-02 15:04 UTC"

func suspended(r record.Record) string {
	s := r.Suspension
	text := fmt.Sprintf("suspended by %s on %s", s.By, time.Unix(s.Since, 0).UTC().Format(minuteInUTC))
	if until := r.SuspendedUntil(); !until.IsZero() {
		text += " until " + until.Format(minuteInUTC)
	}
	if s.Reason != "" {
		text += " (" + s.Reason + ")"
	}
	return text
}
