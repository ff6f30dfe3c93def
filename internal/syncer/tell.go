package syncer

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/policy"
	"github.com/jobctl/jobctl/internal/syncer/notify"
	"github.com/jobctl/jobctl/spec"
)

const (
	// An outage of Git or Nomad that is shorter than this wakes nobody.
	briefOutage = 2 * time.Minute
	// briefLag is the same for a mirror that has yet to get a push.
	briefLag = 20 * time.Second
)

// The subjects that are not files.
const (
	subjectGit     = "Git"
	subjectNomad   = "Nomad"
	subjectProject = "the project"
)

// teller turns alerts into notices.
type teller struct {
	*notify.Notifier
	project, target, commit string
}

func topicOf(key diff.Key) notify.Topic { return notify.Topic{Namespace: key.Namespace, Job: key.ID} }

func (t teller) say(alert policy.Alert, topic notify.Topic, episode, reason string) {
	t.Tell(notify.Notice{Kind: alert, Topic: topic, Project: t.project, Target: t.target, Commit: t.commit, Episode: episode, Reason: reason})
}

// job tells an alert once for a deployment or a spec. goal is nil if the spec is unknown.
func (t teller) job(alert policy.Alert, status *diff.Job, goal *spec.Spec, reason string) {
	var episode string
	switch {
	case alert == "":
		return
	case alert == policy.AlertAwaitingPromotion && status.Health == diff.AwaitingPromotion:
		episode = notify.Digest(status.Deployment)
	case alert != policy.AlertRecovered && goal != nil:
		// Every release has to store the same text, or an upgrade would repeat each alert.
		episode = notify.Digest(fmt.Sprint(goal.Hash(), goal.Settings))
	}
	t.say(alert, topicOf(status.Key), episode, reason)
}

// problems tells of each file or other subject in trouble and, if the list is
// complete, of those that no longer are.
func (t teller) problems(trouble map[string]string, complete bool) {
	for subject, reason := range trouble {
		episode := notify.Digest(reason)
		if subject == subjectGit || subject == subjectNomad {
			episode = "" // one outage has many messages
		}
		t.say(policy.AlertFailed, notify.Topic{Subject: subject}, episode, reason)
	}
	for _, topic := range t.Open() {
		if _, still := trouble[topic.Subject]; complete && topic.Job == "" && !still {
			t.say(policy.AlertRecovered, topic, "", "")
		}
	}
}

func troubleIn(problems []diff.Problem) map[string]string {
	trouble := map[string]string{}
	for _, problem := range problems {
		if subject := cmp.Or(problem.File, subjectProject); trouble[subject] == "" {
			trouble[subject] = describe(problem)
		}
	}
	if len(trouble) > 1 {
		delete(trouble, subjectProject) // a refusal to prune only follows from the others
	}
	return trouble
}

func (l *loop) notify(now time.Time) {
	if l.tell.Notifier == nil || (l.poll.revision != nil && l.snapshot.Status == nil) {
		return
	}
	trouble := troubleIn(l.errors())
	if l.poll.fetchErr != nil && now.Sub(l.gitDown) >= briefOutage {
		trouble[subjectGit] = l.poll.fetchErr.Error()
	}
	if l.snapshot.Stale != nil && now.Sub(l.snapshot.Since) >= briefOutage {
		trouble[subjectNomad] = l.snapshot.Stale.Error()
	}
	undecided := !l.behind.IsZero() && l.lag == ""
	l.tell.problems(trouble, l.current() && l.poll.fetchErr == nil && !undecided)
	if !l.current() {
		return
	}
	known := make(map[notify.Topic]bool, len(l.jobs))
	for key, j := range l.jobs {
		known[topicOf(key)] = true
		// A run tells how it ended. One that only heals can take long, and does not delay that alert.
		if alert, reason := j.condition(now).Alert(); j.pass == nil || (alert == policy.AlertFailing && !j.last.submitted) {
			l.tell.job(alert, j.status, j.goal, reason)
		}
	}
	for _, topic := range l.tell.Open() {
		if topic.Job != "" && !known[topic] && len(trouble) == 0 {
			l.tell.say(policy.AlertGone, topic, "", "")
		}
	}
}

// checkLag finds out whether the daemon stays behind a commit that someone else has applied.
func (l *loop) checkLag(now time.Time) {
	if !l.current() {
		return
	}
	jobAhead := slices.ContainsFunc(l.snapshot.Status.Jobs, func(j *diff.Job) bool { return j.Sync == diff.Ahead })
	objectAhead := slices.ContainsFunc(l.snapshot.Status.Objects, func(o *diff.Object) bool { return o.Sync == diff.Ahead })
	if !jobAhead && !objectAhead {
		l.behind, l.lag = time.Time{}, ""
		return
	}
	if l.behind.IsZero() {
		l.behind = now
	}
	limit := l.behind.Add(briefLag)
	switch {
	case l.lag != "" || now.Before(limit):
	case l.poll.started.Before(limit):
		l.git.wake()
	default:
		l.lag = "a newer commit was applied than the one that this sync follows, so it leaves those jobs alone; " +
			"check whether its repository is a mirror that lags, or start it with --allow-older to go back"
		l.o.Log.Error(l.lag)
	}
}
