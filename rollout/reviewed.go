package rollout

import (
	"errors"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/job/decide"
	"github.com/jobctl/jobctl/internal/job/state"
)

var errOutdated = errors.New("the job has changed since the plan was made, and is left as it is; plan again")

// A binding holds a loop to what a reviewed plan showed of its job.
type binding struct {
	action diff.Action
	decide.Reviewed
}

// bindingTo returns nil unless the plan was reviewed.
func (r *run) bindingTo(j *diff.Job) *binding {
	if !r.engine.options.Reviewed {
		return nil
	}
	b := &binding{action: j.Action, Reviewed: decide.Reviewed{Version: j.Version, Index: j.Index}}
	if j.Spec != nil {
		b.Hash = j.Spec.Hash()
	}
	return b
}

// checkBinding refuses a step that the reviewed plan did not show. A registration carries
// the index that was checked here, so Nomad refuses it if the job changes in between.
func (l *loop) checkBinding(s *state.State, step decide.Step) error {
	b := l.binding
	// Once its spec is live or its job stopped, the loop overwrites nothing.
	done := step.Memory.Following || (l.command == decide.Prune && l.wrote && s.Stopped())
	if b == nil || done || step.Do == decide.Finish {
		return nil
	}
	if b.Outdated(s) || (submits(diff.Action(step.Verdict.Action)) && !submits(b.action)) {
		return errOutdated
	}
	b.Version, b.Index = s.Version(), s.Index()
	return nil
}
