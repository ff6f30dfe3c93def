package syncer

import (
	"context"
	"slices"
	"time"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/job/decide"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/policy"
	"github.com/jobctl/jobctl/internal/source"
	"github.com/jobctl/jobctl/internal/source/git"
	"github.com/jobctl/jobctl/rollout"
)

// Once fetches, and applies what it finds, with the daemon's logs and
// notifications. A dry run has no results.
func Once(ctx context.Context, o Options) (*diff.Plan, []rollout.Result, error) {
	notifier, stopNotifier, err := startNotifier(ctx, o, func(err error) { o.Log.Error(err.Error()) })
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
	if source, err = afterOthers(ctx, o, source, snapshot); err != nil {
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
		for _, status := range plan.Objects {
			logPendingObject(o.Log, status)
		}
		return plan, nil, nil
	}

	o.Engine.NoWait = true
	tell, announcer := teller{notifier, projectName(source), source.Project.Target.Name, source.Commit}, newAnnouncer(o.NotifyOn)
	o.Engine.Events = func(e rollout.Event) {
		logEvent(o.Log, e)
		announcer.onEvent(tell, e)
	}
	results, err := apply(ctx, rollout.For(planner, o.Engine), plan, o.Timeout)
	if err == nil && ctx.Err() == nil {
		notifier.Share(ctx, nomad.New(o.Nomad), owner(source))
		tell.pass(plan, results, time.Now())
	}
	return plan, results, err
}

// afterOthers keeps a source from undoing the commits of daemons that it lags behind.
func afterOthers(ctx context.Context, o Options, loaded diff.Source, snapshot *git.Snapshot) (diff.Source, error) {
	head := newSharedHead(o)
	newer, unsure, err := head.follow(ctx, loaded, snapshot, snapshot.Tip)
	if unsure {
		newer, _, err = head.follow(ctx, loaded, snapshot, true) // the one fetch was a moment ago
	}
	if len(newer) == 0 {
		return loaded, err
	}
	loaded.Ancestry = source.Following(loaded.Ancestry, func(recorded string, _ policy.CommitOrder) policy.Tip {
		switch {
		case slices.Contains(newer, recorded):
			return policy.LaggingTip
		case snapshot.Tip:
			return policy.FetchedTip
		}
		return policy.NotTip
	})
	return loaded, err
}

// pass tells what one run has found. All that it knows of earlier ones is what they told.
func (t teller) pass(plan *diff.Plan, results []rollout.Result, now time.Time) {
	const noSecondTry = 2 // so an error counts as a repeated one
	t.problems(troubleIn(slices.Concat(plan.Errors, failedObjects(plan, results))), true)
	for i, result := range results[:len(plan.Jobs)] {
		if result.Held {
			continue
		}
		status := plan.Jobs[i]
		alert, reason := policy.AlertAfter(result.Outcome, noSecondTry), result.Reason
		if alert == "" && status.Spec != nil {
			alert, reason = t.conditionAfter(status, result, now).Alert()
		}
		t.job(alert, status, status.Spec, reason)
	}
}

func (t teller) conditionAfter(status *diff.Job, result rollout.Result, now time.Time) policy.Condition {
	c := policy.Condition{Kind: state.Kind(status.Type), Health: state.Health(status.Health), Cause: status.Cause}
	c.Done = decide.Outcome(result.Outcome).Good()
	acted := c.Done && result.Outcome != rollout.Unchanged
	switch {
	case result.Outcome == rollout.AwaitingPromotion:
		c.Health, c.Cause = state.AwaitingPromotion, result.Reason
	case acted && !c.Kind.Parent():
		c.Health = state.Healthy
	}
	if !c.Done || !policy.Well(c.Health) {
		return c
	}
	topic := topicOf(status.Key)
	since, err := time.Parse(time.RFC3339, t.Episode(topic, policy.AlertWell))
	if acted || err != nil {
		since = now
		t.say(policy.AlertWell, topic, now.UTC().Format(time.RFC3339), "")
	}
	c.WellFor = now.Sub(since)
	return c
}
