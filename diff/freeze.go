package diff

import (
	"context"
	"slices"

	"github.com/jobctl/jobctl/internal/hidden"
	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/decide"
	"github.com/jobctl/jobctl/internal/policy"
)

// A Freeze is a time in which no new spec is submitted. One by calendar has the Name of its
// block, and one by hand has By, Reason and Since. Jobs holds globs, or none for all jobs.
// Until is zero if no end is known.
type Freeze = policy.Freeze

// frozen says which freeze holds a job, or returns "". It goes by the last listing of the ledger.
func (a *assessor) frozen(ctx context.Context, k job.Key) (string, error) {
	freezes, err := a.goals.Holding(ctx, a.cluster.Book)
	return freezes.Over(k), err
}

// addFreezes lists the freezes in force, and holds the objects that they cover.
func (a *assessor) addFreezes(ctx context.Context, plan *Plan) error {
	freezes, err := a.goals.Freezes(ctx, a.cluster.Book)
	plan.Freezes = freezes.InForce
	if err != nil || len(plan.Freezes) == 0 || a.options.IgnoreFreeze {
		return err
	}
	for _, o := range plan.Objects {
		frozen := freezes.Over(hidden.Of(o).Users...)
		if frozen != "" && (o.Writes() || o.Action == Prune) {
			o.Reason = decide.FrozenReason(decide.Sync(o.Sync), o.Reason, frozen)
			o.Action, o.Frozen, o.Waits, o.Restarts = Hold, frozen, nil, nil
		}
	}
	return nil
}

func sameFreezes(a, b []Freeze) bool {
	return slices.EqualFunc(a, b, func(a, b Freeze) bool { return a.Describe() == b.Describe() })
}
