package e2e

import (
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

// A faultScene is a command that is about to run on the job "web".
type faultScene struct {
	*project
	tasks   *lab.Watcher
	command []string
	// asksAnew marks a command that does its work again once it has been done.
	asksAnew bool
	// done checks that the work is done, and was done once.
	done func()
}

// faultScenes make every kind of write between them, with as few tasks as will do.
var faultScenes = map[string]func(*faultScene){
	"new job":               (*faultScene).newJob,
	"batch job":             (*faultScene).batchJob,
	"half-failed rollout":   (*faultScene).overHalfFailed,
	"promotion":             (*faultScene).promotion,
	"retry":                 func(s *faultScene) { s.retry(false) },
	"retry, no reschedules": func(s *faultScene) { s.retry(true) },
	"batch rerun":           (*faultScene).batchRerun,
	"periodic launch":       (*faultScene).periodicLaunch,
	"replace":               (*faultScene).replace,
	"pause":                 (*faultScene).pause,
	"abort":                 (*faultScene).abort,
	"prune":                 func(s *faultScene) { s.prune() },
	"purge":                 func(s *faultScene) { s.prune("--purge") },
}

func newFaultScene(t *testing.T, version string, arrange func(*faultScene)) *faultScene {
	t.Helper()
	p := newProject(t, version)
	s := &faultScene{project: p, tasks: p.watch("web")}
	arrange(s)
	return s
}

// verify checks what has to hold after any command.
func (s *faultScene) verify() {
	s.t.Helper()
	s.done()
	wantAtMostTwoVersions(s.t, s.tasks)
	if r := s.record("web"); r.Step.Kind != "" || r.Intent.Hash != "" {
		s.t.Errorf("the record has unfinished work: %+v", r)
	}
}

// ends sets the command, which must leave the job as it is in Git, after these tasks have started.
func (s *faultScene) ends(running, started lab.Counts, command ...string) {
	s.command = command
	s.done = func() {
		s.t.Helper()
		for version, count := range running {
			if s.tasks.Running()[version] != count {
				s.t.Errorf("the command has ended while %v runs, want %v", s.tasks.Running(), running)
			}
		}
		s.tasks.WaitFor(running)
		wantStarted(s.t, s.tasks, started)
		s.wantAction("web", "none")
	}
}

func (s *faultScene) newJob() {
	s.repo.CommitJob(lab.Job{ID: "web"})
	s.ends(lab.Counts{"v1": 1}, lab.Counts{"v1": 1}, "apply")
}

func (s *faultScene) batchJob() {
	s.repo.CommitJob(lab.Job{ID: "web", Type: api.JobTypeBatch})
	s.ends(nil, lab.Counts{"v1": 1}, "apply")
}

// halfway leaves one task of v1 and one of v2, whose deployment is running.
func (s *faultScene) halfway() *api.Deployment {
	gate := &gateScene{project: s.project, tasks: s.tasks}
	gate.rolling()
	return gate.second
}

func (s *faultScene) overHalfFailed() {
	_, _, err := s.cluster.API.Deployments().Fail(s.halfway().ID, nil)
	lab.Must(s.t, err)
	s.repo.CommitJob(gateV3)
	s.ends(lab.Counts{"v3": 1}, lab.Counts{"v1": 3, "v2": 1, "v3": 1}, "apply")
}

func (s *faultScene) promotion() {
	s.cluster.Deploy(s.t, lab.Job{ID: "web"})
	s.repo.CommitJob(lab.Job{ID: "web", Version: "v2", Update: lab.Update{Canary: 1}})
	s.ends(lab.Counts{"v2": 1}, lab.Counts{"v1": 1, "v2": 1}, "apply", "--promote")
}

// retry fails a rollout in one of two groups. The other's task must be left alone.
func (s *faultScene) retry(noReschedule bool) {
	broken := lab.NewFlag(s.t).Set()
	groups := []lab.Group{{Name: "sound"}, {Name: "broken", CrashWhile: broken.Path}}
	s.apply(lab.Job{ID: "web", Groups: groups, NoReschedule: noReschedule}).Want(exitFailed)
	s.tasks.WaitFor(lab.Counts{"v1": 1})
	broken.Clear()
	s.ends(lab.Counts{"v1": 2}, lab.Counts{"v1": s.tasks.Started()["v1"] + 1}, "force", "web")
}

func (s *faultScene) batchRerun() {
	s.apply(lab.Job{ID: "web", Type: api.JobTypeBatch}).Want(exitDone)
	s.asksAnew = true
	s.ends(nil, lab.Counts{"v1": 2}, "force", "web")
}

func (s *faultScene) periodicLaunch() {
	s.apply(lab.Job{ID: "web", Type: api.JobTypeBatch, Cron: "0 0 29 2 *"}).Want(exitDone)
	s.asksAnew = true
	s.ends(nil, lab.Counts{"v1": 1}, "force", "web")
}

func (s *faultScene) replace() {
	s.apply(lab.Job{ID: "web"}).Want(exitDone)
	s.asksAnew = true
	s.ends(lab.Counts{"v1": 1}, lab.Counts{"v1": 2}, "force", "--replace", "web")
}

func (s *faultScene) pause() {
	s.cluster.Register(s.t, lab.Job{ID: "web", Datacenters: []string{"nowhere"}})
	s.cluster.WaitDeployment(s.t, "web", api.DeploymentStatusRunning)
	s.command = []string{"pause", "web"}
	s.done = func() {
		if status := s.cluster.Deployment(s.t, "web").Status; status != api.DeploymentStatusPaused {
			s.t.Errorf("the deployment is %s", status)
		}
	}
}

func (s *faultScene) abort() {
	s.halfway()
	s.repo.CommitJob(steppedV2(2, 0))
	s.command = []string{"abort", "web"}
	s.done = func() {
		s.tasks.WaitFor(lab.Counts{"v1": 2})
		wantStarted(s.t, s.tasks, lab.Counts{"v1": 3, "v2": 1})
		s.wantAction("web", "hold")
	}
}

func (s *faultScene) prune(flags ...string) {
	s.apply(lab.Job{ID: "web"}, lab.Job{ID: "kept", Count: lab.Zero}).Want(exitDone)
	s.repo.Remove("web.nomad.hcl")
	s.repo.Commit("Remove web")
	keptUntouched := s.untouched("kept")
	s.command = append([]string{"apply", "--prune"}, flags...)
	s.done = func() {
		s.tasks.Want(nil)
		keptUntouched()
		if gone := s.cluster.Job(s.t, "web") == nil; gone != (len(flags) > 0) {
			s.t.Errorf("with %v, the job is purged: %t", flags, gone)
		}
		s.run("plan", "--prune", "--detailed-exitcode").Want(exitDone)
	}
}
