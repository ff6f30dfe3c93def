package syncer

import (
	"slices"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/job/decide"
	"github.com/jobctl/jobctl/internal/policy"
	"github.com/jobctl/jobctl/internal/syncer/notify"
	"github.com/jobctl/jobctl/rollout"
)

// An announcer tells of the changes that went well. Only the daemon that made a change has
// its events, so two daemons tell it once.
type announcer struct {
	wanted []policy.Alert
	// submitted holds what to tell of each job once its rollout has succeeded, which may be in a later run.
	submitted map[diff.Key]notify.Notice
}

func newAnnouncer(wanted []policy.Alert) *announcer {
	return &announcer{wanted: wanted, submitted: map[diff.Key]notify.Notice{}}
}

func (a *announcer) onEvent(t teller, e rollout.Event) {
	notice := notify.Notice{Kind: policy.AlertDeployed, Topic: topicOf(e.Key), Project: t.project, Target: t.target, Commit: t.commit}
	if e.Drift {
		notice.Kind, notice.Reason = policy.AlertDriftCorrected, e.Message
	}
	isObject := e.Object.Kind != ""
	if isObject {
		notice.Topic = notify.Topic{Subject: e.Object.String()}
	}
	switch {
	case e.Kind == rollout.Submitted:
		a.submitted[e.Key] = notice
	case e.Kind != rollout.Finished:
	case e.Outcome == rollout.Pruned:
		notice.Kind, notice.Reason = policy.AlertPruned, ""
		a.announce(t, notice)
	case isObject && e.Outcome == rollout.Succeeded:
		a.announce(t, notice)
	case isObject:
	case decide.Outcome(e.Outcome).Good():
		a.announce(t, a.submitted[e.Key])
		delete(a.submitted, e.Key)
	case policy.Failed(e.Outcome):
		delete(a.submitted, e.Key)
	}
}

func (a *announcer) announce(t teller, notice notify.Notice) {
	if slices.Contains(a.wanted, notice.Kind) {
		t.Announce(notice)
	}
}
