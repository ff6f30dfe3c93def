package diff

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/text/words"
)

// addFailing adds to a job what takes requests of its own: its checks, and how its runs
// ended. It comes after the decision, which none of this may change.
func (a *assessor) addFailing(ctx context.Context, j *Job, s *state.State) error {
	if a.detailed && !a.options.Checks {
		return nil
	}
	if s.Kind() == state.Periodic {
		if err := a.health.ReadRuns(ctx, s); err != nil {
			return err
		}
		j.Runs = a.runsOf(s)
	}
	if !checked(j.Health) {
		return nil
	}
	a.health.ReadChecks(ctx, s, s.ChecksCount)
	j.UnseenChecks = s.UnseenChecks()
	switch d := s.Diagnose(""); d.Health {
	case state.Failing:
		j.Health, j.Cause = Failing, a.quoted(s, s.WithCheckOutput(d.Cause))
	case state.Healthy:
		j.Health, j.Cause = Healthy, "" // a run may have looked worse in the list than it was
	}
	return nil
}

// checked reports whether a job of this health is judged by its checks too.
func checked(h Health) bool { return h == Healthy || h == Failing || h == AwaitingPromotion }

// quoted makes one short line of a cause that quotes a check or a task. It masks
// first, since half of a secret is not recognised.
func (a *assessor) quoted(s *state.State, cause string) string {
	const longest = 300
	if cause == "" {
		return ""
	}
	line := strings.Join(strings.Fields(a.redactorOf(s).Text(cause)), " ")
	if short := fmt.Sprintf("%.*s", longest, line); short != line {
		return short + "…"
	}
	return line
}

func (a *assessor) runsOf(s *state.State) *Runs {
	return &Runs{
		Last: a.runOf(s, s.LastRun()), Current: a.runOf(s, s.CurrentRun()),
		LastSuccess: s.LastSuccess(), Next: s.NextLaunch(time.Now()), Ended: s.RunsEnded,
	}
}

func (a *assessor) runOf(s *state.State, run *state.Run) *Run {
	if run == nil {
		return nil
	}
	return &Run{ID: run.ID, Launched: run.Launched(), Health: Health(run.Health), Cause: a.quoted(s, run.Cause)}
}

// addUnseenChecks warns once for each reason why checks could not be seen.
func addUnseenChecks(plan *Plan) {
	jobs := map[string][]string{}
	for _, j := range plan.Jobs {
		if j.UnseenChecks != "" {
			jobs[j.UnseenChecks] = append(jobs[j.UnseenChecks], j.String())
		}
	}
	for _, why := range slices.Sorted(maps.Keys(jobs)) {
		slices.Sort(jobs[why])
		plan.Warnings = append(plan.Warnings, Problem{Message: "could not see the checks of " + words.List(jobs[why]) + ": " + why})
	}
}
