package syncer

import (
	"cmp"
	"fmt"
	"time"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/syncer/notify"
	"github.com/jobctl/jobctl/rollout"
)

// An outage of Git or Nomad that is shorter than this wakes nobody.
const briefOutage = 2 * time.Minute

// teller turns results and statuses into notices.
type teller struct {
	*notify.Notifier
	project, commit string
}

func topicOf(key diff.Key) notify.Topic { return notify.Topic{Namespace: key.Namespace, Job: key.ID} }

func (t teller) say(kind notify.Kind, topic notify.Topic, episode, reason string) {
	t.Tell(notify.Notice{Kind: kind, Topic: topic, Project: t.project, Commit: t.commit, Episode: episode, Reason: reason})
}

func (t teller) result(result rollout.Result, goal string) {
	switch result.Outcome {
	case rollout.Failed, rollout.Errored:
		t.say(notify.Failed, topicOf(result.Key), goal, result.Reason)
	case rollout.Exhausted:
		t.say(notify.HealExhausted, topicOf(result.Key), goal, result.Reason)
	}
}

// problems tells of each file or other subject in trouble, and of those that no longer are.
func (t teller) problems(trouble map[string]string, complete bool) {
	for subject, reason := range trouble {
		episode := reason
		if subject == subjectGit || subject == subjectNomad {
			episode = "" // one outage has many messages
		}
		t.say(notify.Failed, notify.Topic{Subject: subject}, episode, reason)
	}
	for _, topic := range t.Open() {
		if _, still := trouble[topic.Subject]; complete && topic.Job == "" && !still {
			t.say(notify.Recovered, topic, "", "")
		}
	}
}

const (
	subjectGit     = "Git"
	subjectNomad   = "Nomad"
	subjectProject = "the project"
)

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
	l.tell.problems(trouble, l.current() && l.poll.fetchErr == nil)
	if !l.current() {
		return
	}
	known := make(map[notify.Topic]bool, len(l.jobs))
	for key, j := range l.jobs {
		known[topicOf(key)] = true
		if j.pass == nil {
			l.tell.condition(j, now)
		}
	}
	for _, topic := range l.tell.Open() {
		if topic.Job != "" && !known[topic] && len(trouble) == 0 {
			l.tell.say(notify.Gone, topic, "", "")
		}
	}
}

// condition tells how a job stands between runs.
func (t teller) condition(j *job, now time.Time) {
	status, topic := j.status, topicOf(j.status.Key)
	switch {
	case status.Health == diff.AwaitingPromotion:
		t.say(notify.AwaitingPromotion, topic, status.Deployment, status.Cause)
	case j.stillExhausted(now):
	case j.flapping(now):
		t.say(notify.HealExhausted, topic, j.goal, fmt.Sprintf("it was restored %d times and does not stay so; heals go on, with longer pauses", j.heals))
	case status.Settled && status.Sync == diff.Synced && j.errors == 0 && (status.Health == diff.Healthy || status.Health == diff.Complete):
		t.say(notify.Recovered, topic, "", "")
	}
}
