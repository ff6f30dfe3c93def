package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/jobctl/jobctl/internal/lab"
)

const racers = 8

// racingJob overlaps its versions for as long as it can: by a canary, then by a slow shutdown.
func racingJob(n int) lab.Job {
	return lab.Job{
		ID: "web", Version: fmt.Sprint("v", n), Linger: 500 * time.Millisecond,
		Update: lab.Update{Canary: 1, AutoPromote: true, MinHealthy: 300 * time.Millisecond},
	}
}

// runRace applies every folder at once, where folder i holds racingJob(i+1), and returns the exit codes.
func runRace(p *project, tasks *lab.Watcher, dirs []string) (codes []int) {
	var runs []*lab.Background
	for _, dir := range dirs {
		runs = append(runs, p.jobctl.In(dir).Start("apply"))
	}
	for i, run := range runs {
		code, version := run.Wait().Code, racingJob(i+1).Version
		switch started := tasks.Started()[version]; {
		case code != exitDone && code != exitBlocked:
			p.t.Errorf("the run of %s exited %d", version, code)
		case code == exitDone && started == 0:
			p.t.Errorf("the run of %s exited 0, and that version never ran", version)
		case started > 1:
			p.t.Errorf("%s was started %d times", version, started)
		}
		codes = append(codes, code)
	}
	wantAtMostTwoVersions(p.t, tasks)
	return codes
}

// Without Git the runs have no order, so only the lease and the gate keep them apart.
func TestRacingAppliesWithoutOrder(t *testing.T) {
	t.Parallel()
	lab.EachVersion(t, func(t *testing.T, version string) {
		p := newProject(t, version)
		tasks := p.watch("web")
		p.cluster.Deploy(t, racingJob(0))
		var dirs []string
		for n := 1; n <= racers; n++ {
			other := projectOn(t, p.cluster)
			other.repo.WriteJob(racingJob(n))
			other.repo.Remove(".git")
			dirs = append(dirs, other.repo.Dir)
		}
		codes := runRace(p, tasks, dirs)

		lab.Eventually(t, "one task is left", func() bool { return len(tasks.Live()) == 1 })
		for i, code := range codes {
			if last := tasks.Live()[0].Version; last == racingJob(i+1).Version && code != exitDone {
				t.Errorf("%s won the race, and its run exited %d", last, code)
			}
		}
		if tasks.Running()["v0"] > 0 {
			t.Error("no run got through")
		}
	})
}

func TestRacingAppliesEndOnTheNewestCommit(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	tasks := p.watch("web")
	p.apply(racingJob(0)).Want(exitDone)
	var dirs []string
	for n := 1; n <= racers; n++ {
		p.repo.CommitJob(racingJob(n))
		dirs = append(dirs, p.repo.Clone().Dir)
	}
	if codes := runRace(p, tasks, dirs); codes[racers-1] != exitDone {
		t.Errorf("the newest commit's run exited %d", codes[racers-1])
	}
	tasks.WaitFor(lab.Counts{racingJob(racers).Version: 1})
}
