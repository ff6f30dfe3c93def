package policy

import (
	"fmt"
	"time"

	"github.com/jobctl/jobctl/internal/job/decide"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/job/state"
)

// An Alert is the event of a notification. The empty one is nothing to tell.
type Alert string

// The alerts.
const (
	AlertFailed            Alert = "failed"
	AlertFailing           Alert = "failing"
	AlertHealExhausted     Alert = "heal_exhausted"
	AlertAwaitingPromotion Alert = "awaiting_promotion"
	AlertRecovered         Alert = "recovered"
	// AlertGone ends a trouble without a message.
	AlertGone Alert = "gone"
	// AlertWell is no message either. Its episode is the time since which the job has
	// been well, for a process that does not live to see the recovery.
	AlertWell Alert = "well"
)

// The alerts that tell of a change that went well. They are off unless asked for.
const (
	AlertDeployed       Alert = "deployed"
	AlertDriftCorrected Alert = "drift_corrected"
	AlertPruned         Alert = "pruned"
)

// RecoveryTime is how long a job that keeps running must stay well to have recovered.
const RecoveryTime = 2 * time.Minute

// AlertAfter returns the alert for how a run ended. errors counts the runs in a row
// that ended in an error: a single one may be an outage, which has an alert of its own.
func AlertAfter[O Outcome](outcome O, errors int) Alert {
	switch o := decide.Outcome(outcome); {
	case o == decide.Failed, o == decide.Errored && errors > 1:
		return AlertFailed
	case o == decide.Exhausted:
		return AlertHealExhausted
	case o == decide.Pruned:
		return AlertGone
	}
	return ""
}

// A Condition is how a job stands between runs.
type Condition struct {
	Kind   state.Kind
	Health state.Health
	Cause  string
	// Done says that the job runs the spec in Git, and that no run has anything left to do.
	Done bool
	// Failed says that the rollout of the live spec has failed, which has an alert of its own.
	Failed bool
	// Contested says that another jobctl keeps applying another spec, which is left to run.
	Contested bool
	// WellFor is how long the job has been healthy or complete without a break.
	WellFor time.Duration
	Heals   record.Heals
}

// ContestedReason tells of a job that is left to another jobctl.
const ContestedReason = "another jobctl keeps applying another spec, which is left to run; give both the same ref and variables, then restart this sync"

// Alert returns what is to be told of the job, and why. Told.Note says whether that is news.
func (c Condition) Alert() (Alert, string) {
	switch {
	case c.Health == state.AwaitingPromotion:
		return AlertAwaitingPromotion, c.Cause
	case c.Contested:
		return AlertFailed, ContestedReason
	case c.Failed:
	case c.Health == state.Failing:
		return AlertFailing, c.Cause
	case Flapping(c.Heals):
		return AlertHealExhausted, fmt.Sprintf("it was restored %d times and does not stay so; heals go on, with longer pauses", c.Heals.Count)
	case c.Done && c.Recovered():
		return AlertRecovered, ""
	}
	return "", ""
}

// Recovered reports whether the job is well, and has been for long enough. A job that
// runs to an end proves that with one good run.
func (c Condition) Recovered() bool {
	return Well(c.Health) && (c.Kind.Finishes() || c.Kind.Parent() || c.WellFor >= RecoveryTime)
}

// Well reports whether a job with this health needs nothing.
func Well[H ~string](health H) bool {
	return state.Health(health) == state.Healthy || state.Health(health) == state.Complete
}

// Told holds the episode that was last told of each alert, about one job or other
// subject that has yet to recover. An episode tells a new trouble from one that goes
// on, as the hash of a spec does. The empty one is unknown, and so is no new one.
type Told map[Alert]string

// Note takes in an alert. It reports whether that changed t, and whether it is worth a message.
func (t Told) Note(alert Alert, episode string) (changed, news bool) {
	if alert == AlertWell {
		if len(t) > 0 {
			t[alert] = episode
		}
		return len(t) > 0, false
	}
	before := len(t)
	delete(t, AlertWell)
	if alert == AlertRecovered || alert == AlertGone {
		delete(t, AlertAwaitingPromotion)
		news = alert == AlertRecovered && len(t) > 0
		clear(t)
		return before > 0, news
	}
	told := t.has(alert, episode)
	// A task that keeps crashing is up at one look and missing at the next: one trouble.
	if alert == AlertFailing || alert == AlertHealExhausted {
		told = t.has(AlertFailing, episode) || t.has(AlertHealExhausted, episode)
	}
	if told {
		return len(t) < before, false
	}
	t[alert] = episode
	return true, true
}

func (t Told) has(alert Alert, episode string) bool {
	last, told := t[alert]
	return told && (last == episode || last == "" || episode == "")
}
