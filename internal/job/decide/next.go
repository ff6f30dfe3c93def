package decide

import (
	"fmt"
	"strconv"

	"github.com/jobctl/jobctl/internal/job/state"
)

// A pass is one decision in the making. It owns its copy of the state, whose record
// it brings up to date as it goes.
type pass struct {
	*state.State
	goal     Goal
	memory   Memory
	verdict  Verdict
	warnings []string
}

// Next returns the step that takes the job towards the goal.
func Next(observed *state.State, goal Goal, memory Memory) Step {
	state := *observed
	p := &pass{State: &state, goal: goal, memory: memory}
	if !memory.Looked {
		p.memory.Looked, p.memory.Found = true, p.LastPlaced()
	}
	if goal.SuspensionOver && !goal.Command.SteersDeployment() {
		p.Record = p.Record.Unsuspended()
	}
	step := p.decide()
	p.warnOfStrayRevert(step)
	step.Record, step.Memory, step.Verdict, step.Warnings = p.Record, p.memory, p.verdict, p.warnings
	return step
}

func (p *pass) decide() Step {
	switch p.goal.Command {
	case Apply:
		return p.apply()
	case Prune:
		return p.prune()
	case HealLive:
		return p.healLive()
	case Force, Replace:
		return p.force()
	case Promote:
		return p.promote()
	case Pause, Resume:
		return p.pause(p.goal.Command == Pause)
	case Abort, Rollback:
		return p.goBack()
	case Suspend, Unsuspend:
		return p.suspend(p.goal.Command == Suspend)
	}
	return finish(Errored, "there is no command %q", p.goal.Command)
}

func finish(outcome Outcome, format string, args ...any) Step {
	return Step{Do: Finish, Outcome: outcome, Reason: fmt.Sprintf(format, args...)}
}

func act(do Act, format string, args ...any) Step {
	return Step{Do: do, Reason: fmt.Sprintf(format, args...)}
}

func wait(obstacle Obstacle, format string, args ...any) Step {
	return Step{Do: Wait, For: obstacle, Reason: fmt.Sprintf(format, args...)}
}

func (s Step) unless(wayOut string) Step {
	s.WayOut = wayOut
	return s
}

func (s Step) then(later ...string) Step {
	s.Then = append(s.Then, later...)
	return s
}

func (p *pass) warn(format string, args ...any) {
	p.warnings = append(p.warnings, fmt.Sprintf(format, args...))
}

func (p *pass) warnIfAny(warning string) {
	if warning != "" {
		p.warnings = append(p.warnings, warning)
	}
}

func (p *pass) forced() bool { return p.goal.Command == Force || p.goal.Command == Replace }

func (p *pass) number() string { return strconv.FormatUint(p.Version(), 10) }

func (p *pass) command(words string) string { return p.Key.Command(words) }

// Short returns the start of a commit's ID.
func Short(commit string) string { return commit[:min(8, len(commit))] }
