package syncer

import (
	"context"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/source/git"
	"github.com/jobctl/jobctl/internal/syncer/notify"
	"github.com/jobctl/jobctl/rollout"
)

// Once fetches, and applies what it finds, with the daemon's logs and
// notifications. A dry run has no results.
func Once(ctx context.Context, o Options) (*diff.Plan, []rollout.Result, error) {
	notifier, stopNotifier, err := startNotifier(ctx, o)
	if err != nil {
		return nil, nil, err
	}
	defer stopNotifier()
	snapshot, err := git.Open(ctx, o.Git)
	if err != nil {
		return nil, nil, err
	}
	defer snapshot.Close()
	source, err := o.Load(snapshot)
	if err != nil {
		return nil, nil, err
	}
	o.Plan.Quick = true
	planner := diff.NewPlanner(o.Nomad)
	plan, err := planner.Plan(ctx, source, o.Plan)
	if err != nil {
		return nil, nil, err
	}
	o.Log.Info("planned a commit", "commit", source.Commit, "subject", snapshot.Subject, "jobs", len(plan.Jobs))
	logProblems(o.Log, plan, nil)
	if o.DryRun {
		for _, status := range plan.Jobs {
			logPending(o.Log, status)
		}
		return plan, nil, nil
	}

	o.Engine.NoWait = true
	o.Engine.Events = func(e rollout.Event) { logEvent(o.Log, e) }
	results, err := apply(ctx, rollout.For(planner, o.Engine), plan, o.Timeout)
	if err == nil && ctx.Err() == nil {
		notifier.Share(ctx, nomad.New(o.Nomad), owner(source))
		teller{notifier, projectName(source), source.Commit}.pass(plan, results)
	}
	return plan, results, err
}

func (t teller) pass(plan *diff.Plan, results []rollout.Result) {
	t.problems(troubleIn(plan.Errors), true)
	for i, result := range results {
		switch topic, status := topicOf(result.Key), plan.Jobs[i]; result.Outcome {
		case rollout.AwaitingPromotion:
			t.say(notify.AwaitingPromotion, topic, goalOf(status.Spec), result.Reason)
		case rollout.Unchanged, rollout.Succeeded, rollout.Healed:
			t.say(notify.Recovered, topic, "", "")
		case rollout.Pruned:
			t.say(notify.Gone, topic, "", "")
		default:
			t.result(result, goalOf(status.Spec))
		}
	}
}
