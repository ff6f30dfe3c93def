package decide

import (
	"fmt"
	"slices"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/health"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/text/words"
)

// prove makes sure that allocations which no deployment has judged are healthy.
func (p *pass) prove() Step {
	if unproven := p.unproven(); p.onTrial() && len(unproven) > 0 {
		return p.awaitHealth(unproven)
	}
	if unmatched := p.Unmatched(); len(unmatched) > 0 {
		p.warn("no node matches group %s", words.List(unmatched))
	}
	p.warnOfUnseenChecks()
	count := words.Count(p.Tally().Ready, "allocation", "allocations")
	if cause := p.Failing(); cause != "" {
		return p.done("runs with " + count + ", but " + cause)
	}
	return p.done("is healthy: " + count + p.verified())
}

// onTrial reports whether there is a reason to doubt that what is up will stay up.
func (p *pass) onTrial() bool {
	m := p.memory
	return p.Open() || p.Failure() != "" || m.Watched || m.Retried || m.Rung > 0 || m.SawDown
}

// unproven returns the allocations that the run waits for. A heal does not answer for the
// checks of those that ran before it.
func (p *pass) unproven() []health.Alloc {
	if p.Open() || p.Failure() != "" {
		return p.Unproven()
	}
	return slices.DeleteFunc(p.Unproven(), func(a health.Alloc) bool {
		return p.predatesRun(a) && p.Role(a) == state.Ready && a.Steady()
	})
}

// restartPatience is how long a run waits for a task of a finished rollout to come back.
const restartPatience = time.Minute

func (p *pass) awaitHealth(unproven []health.Alloc) Step {
	p.memory.SawDown = true
	if !slices.ContainsFunc(unproven, p.hopeless) {
		return p.progress()
	}
	if p.Open() {
		return finish(Failed, "%s; %s", p.Explain("version "+p.number()+" does not get healthy within its healthy_deadline"), p.askAgain())
	}
	advice := "Nomad keeps trying"
	if i := slices.IndexFunc(unproven, delayed); i >= 0 {
		advice = fmt.Sprintf("Nomad restarts it in %s, and %s starts it now", words.Duration(unproven[i].RestartDelay().Round(time.Second)), p.command("force"))
	}
	symptom := p.Shortage()
	if p.Whole() {
		symptom = "it is up and not healthy"
	}
	return finish(Exhausted, "%s; %s", p.Explain(symptom), advice)
}

// hopeless reports whether it is no use to wait for an allocation to get healthy.
func (p *pass) hopeless(a health.Alloc) bool {
	switch {
	case a.Up():
		return a.Overdue() && (a.HookFails() || (a.Checks.Asked && !a.Checks.Pass()))
	case p.Open():
		return a.Struggling() && a.Age+a.RestartDelay() > a.Rule.Deadline
	case a.RestartDelay() > restartPatience:
		return true
	}
	// One that has run for long and has crashed once gets a moment to come back.
	return a.Overdue() && a.Struggling() && (len(a.Crashes()) != 1 || p.SinceActivity > restartPatience)
}

func delayed(a health.Alloc) bool { return a.RestartDelay() > state.Grace }

// startDelayed replaces the allocations in which a task waits for its restart, for a person
// who wants it running now. Nomad refuses to restart a task that is not running.
func (p *pass) startDelayed() (Step, bool) {
	// Nomad would place no replacement for these.
	final := p.Kind() == state.Sysbatch || (p.Kind() == state.Service && state.Is(p.Deployment(), api.DeploymentStatusFailed))
	if !p.forced() || p.memory.Restarted || p.memory.Sent != nil || final || p.Paused() {
		return Step{}, false
	}
	var ids []string
	for _, a := range p.With(state.Starting) {
		if delayed(a) && p.predatesRun(a) {
			ids = append(ids, a.ID)
		}
	}
	if len(ids) == 0 {
		return Step{}, false
	}
	p.memory.Restarted, p.memory.Watched = true, true
	step := act(StopAllocs, "replacing %s in which a task waits for its restart", words.Count(len(ids), "allocation", "allocations"))
	step.Allocs = ids
	return step.then(followIt), true
}

// warnOfUnseenChecks says so where a verdict rests on the tasks alone.
func (p *pass) warnOfUnseenChecks() {
	if why := p.UnseenChecks(); why != "" {
		p.warn("service checks could not be seen, so only the tasks were judged: %s", why)
	}
}

// predatesRun reports whether an allocation was there at the run's first look.
func (p *pass) predatesRun(a health.Alloc) bool { return a.CreateIndex <= p.memory.Found }
