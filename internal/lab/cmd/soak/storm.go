package main

import (
	"errors"
	"log"
	"slices"
	"time"
)

const (
	stormLength = 50 * time.Second
	// A storm has an action about every meanPause, mostly about hotJobs jobs.
	meanPause = 250 * time.Millisecond
	hotJobs   = 8
)

// A faultKind is a row of the summary.
type faultKind string

const (
	jobctlKilled     faultKind = "jobctl: killed"
	killedAtWrite    faultKind = "jobctl: killed right after a write"
	jobctlStopped    faultKind = "jobctl: SIGTERM"
	jobctlFrozen     faultKind = "jobctl: frozen"
	tokenExpired     faultKind = "jobctl: token expired"
	replyLost        faultKind = "proxy: reply to a write lost"
	errorStatus      faultKind = "proxy: 5xx or 404"
	rateLimited      faultKind = "proxy: 429"
	requestDelayed   faultKind = "proxy: delay"
	connectionCut    faultKind = "proxy: connection cut"
	badRelease       faultKind = "job: bad release"
	taskKilled       faultKind = "job: task killed"
	keepsCrashing    faultKind = "job: tasks keep crashing"
	testFails        faultKind = "job: test job fails"
	prometheusDown   faultKind = "job: Prometheus down during its release"
	jobEdited        faultKind = "person: job edited, scaled or stopped by hand"
	objectEdited     faultKind = "person: object edited or deleted by hand"
	gitMistake       faultKind = "person: mistake in Git"
	commandMistake   faultKind = "person: mistake on the command line"
	clientCutOff     faultKind = "cluster: client lost, its tasks still running"
	clientPoweredOff faultKind = "cluster: client lost with its tasks"
	serverRestarted  faultKind = "cluster: server killed and restarted"
	snapshotRestored faultKind = "cluster: snapshot restored"
)

// An action is a piece of work or a fault.
type action struct {
	weight int
	do     func(*world, job) error
	// new says that the first release lacks what it needs.
	new bool
	// launches says that it is left out while there is no room for its pipeline.
	launches bool
}

var actions = []action{
	{weight: 6, do: (*world).pushRelease},
	{weight: 6, do: (*world).pushBadRelease},
	{weight: 1, do: (*world).removeOrRestoreJob},
	{weight: 1, do: (*world).rotateSecret, new: true},
	{weight: 10, do: (*world).apply, launches: true},
	{weight: 3, do: (*world).plan, launches: true},
	{weight: 4, do: (*world).applySavedPlan, launches: true, new: true},
	{weight: 5, do: (*world).promote, launches: true},
	{weight: 3, do: (*world).force, launches: true},
	{weight: 3, do: (*world).takeBack, launches: true},

	{weight: 9, do: (*world).signalRun},
	{weight: 20, do: (*world).troubleRun},
	{weight: 3, do: (*world).killTask},
	{weight: 1, do: (*world).keepCrashing},
	{weight: 1, do: (*world).failTests, new: true},
	{weight: 1, do: (*world).stopPrometheus, new: true},
	{weight: 4, do: (*world).editJob},
	{weight: 2, do: (*world).editObject, new: true},
	{weight: 4, do: (*world).pushMistake, launches: true},
	{weight: 4, do: (*world).mistypeCommand, launches: true},
}

// rounds alternates storms and returns to order until enough faults have taken effect.
func (w *world) rounds() error {
	if err := errors.Join(w.settle(), w.startDaemons()); err != nil {
		return err
	}
	for round := 1; w.faultCount() < w.faults; round++ {
		if err := w.storm(round); err != nil {
			return err
		}
		calm := time.Now()
		if err := w.settle(); err != nil {
			return err
		}
		log.Printf("round %d: in order after %s; %d faults so far", round, time.Since(calm).Round(time.Second), w.faultCount())
		if err := w.makeMistakes(); err != nil {
			return err
		}
		if err := w.judge(time.Now().Add(-observerLag)); err != nil {
			return err
		}
	}
	return w.sleep(observerLag)
}

func (w *world) faultCount() (n int) {
	w.with(func(h *history) { n = len(h.faults) })
	return n
}

// storm lets random actions happen, beside the faults of the whole cluster.
func (w *world) storm(round int) error {
	w.hot = nil
	for range hotJobs {
		w.hot = append(w.hot, pick(w.random, filter(w.jobs, func(j job) bool { return j.isBatch() || len(j.needs(clients)) > 0 })))
	}
	outage := w.startOutage(round)
	var err error
	next := time.Now()
	for end := next.Add(stormLength); err == nil && time.Now().Before(end); {
		next = next.Add(time.Duration(w.random.Int64N(int64(2 * meanPause))))
		err = errors.Join(w.act(), w.fireTimers(time.Now()), w.superviseDaemons(), w.sleep(time.Until(next)))
	}
	return errors.Join(err, <-outage, w.fireTimers(never))
}

func (w *world) act() error {
	var lots []action
	for _, a := range actions {
		if !a.new || !w.basic {
			lots = append(lots, slices.Repeat([]action{a}, a.weight)...)
		}
	}
	jobs := w.hot
	if w.oneIn(8) {
		jobs = w.jobs
	}
	a, j := pick(w.random, lots), pick(w.random, jobs)
	if a.launches && !w.hasRoom() {
		return nil
	}
	return a.do(w, j)
}
