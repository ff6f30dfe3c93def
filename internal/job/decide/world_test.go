package decide

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/health"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/ptr"
)

// A world makes observations of one service job for the decision function. It follows
// the rules of Nomad's scheduler that the decisions rest on, each of which has a test
// on real agents in e2e. Its only use is to reach many more interleavings than those can.
type world struct {
	index       uint64
	record      record.Record
	versions    []*api.Job // newest first
	deployments []*api.Deployment
	allocs      []*task
	pending     bool // an evaluation
	// registered counts the registrations that runs have made, by spec.
	registered map[string]int
}

// A task is an allocation and what the lists of a real cluster do not show of it.
type task struct {
	api.AllocationListStub
	spec, deployment string
	marked           bool // for a forced reschedule
}

// A blueprint is a spec. Its name says all that its tasks differ in.
type blueprint struct {
	name                    string
	count, canary           int
	autoPromote, autoRevert bool
	// bad ones never get healthy, and locked ones allow no reschedule.
	bad, locked bool
}

func (b blueprint) job() *api.Job {
	return &api.Job{
		ID: new("web"), Meta: map[string]string{"spec": b.name, "bad": strconv.FormatBool(b.bad)}, Stop: new(false),
		TaskGroups: []*api.TaskGroup{{
			Name: new("main"), Count: &b.count,
			Update:           &api.UpdateStrategy{MaxParallel: new(1), Canary: &b.canary, AutoPromote: &b.autoPromote, AutoRevert: &b.autoRevert},
			ReschedulePolicy: &api.ReschedulePolicy{Unlimited: new(!b.locked)},
		}},
	}
}

func specOf(job *api.Job) string { return job.Meta["spec"] + job.Meta[renewalKey] }

func (w *world) next() uint64 { w.index++; return w.index }

func (w *world) job() *api.Job { return w.versions[0] }

func (w *world) register(job *api.Job, stable bool) {
	stored := *job
	stored.Version, stored.CreateIndex, stored.JobModifyIndex, stored.Stable = new(uint64(0)), new(w.next()), new(w.index), &stable
	if len(w.versions) > 0 {
		stored.Version, stored.CreateIndex = new(*w.job().Version+1), w.job().CreateIndex
	}
	w.versions = slices.Insert(w.versions, 0, &stored)
	if len(w.versions) > 6 {
		// Nomad drops the oldest version, unless that is the last stable one.
		drop := 6
		if slices.IndexFunc(w.versions, func(j *api.Job) bool { return *j.Stable }) == 6 {
			drop = 5
		}
		w.versions = slices.Delete(w.versions, drop, drop+1)
	}
	w.pending = true
}

func (w *world) deployment() *api.Deployment {
	if len(w.deployments) > 0 && w.deployments[0].JobVersion == *w.job().Version {
		return w.deployments[0]
	}
	return nil
}

func active(d *api.Deployment) bool {
	return state.Is(d, api.DeploymentStatusRunning) || state.Is(d, api.DeploymentStatusPaused)
}

func (t *task) alive() bool  { return health.Alloc{AllocationListStub: &t.AllocationListStub}.Alive() }
func (t *task) wanted() bool { return t.DesiredStatus == api.AllocDesiredStatusRun }
func (t *task) canary() bool { return t.DeploymentStatus.Canary }
func (t *task) healthy() bool {
	return t.alive() && ptr.Value(t.DeploymentStatus.Healthy)
}

func (w *world) tasks(keep func(*task) bool) []*task {
	return slices.DeleteFunc(slices.Clone(w.allocs), func(t *task) bool { return !keep(t) })
}

func (w *world) place(d *api.Deployment, canary bool) *task {
	t := &task{spec: specOf(w.job()), AllocationListStub: api.AllocationListStub{
		ID: fmt.Sprint("alloc-", w.next()), TaskGroup: "main", JobVersion: *w.job().Version, CreateIndex: w.index, ClientDescription: w.job().Meta["bad"],
		DesiredStatus: api.AllocDesiredStatusRun, ClientStatus: api.AllocClientStatusPending, DeploymentStatus: &api.AllocDeploymentStatus{Canary: canary},
	}}
	if active(d) {
		t.deployment = d.ID
	}
	if canary {
		d.TaskGroups["main"].PlacedCanaries = append(d.TaskGroups["main"].PlacedCanaries, t.ID)
	}
	w.allocs = append(w.allocs, t)
	return t
}

// schedule is one evaluation.
func (w *world) schedule() {
	if !w.pending {
		return
	}
	w.pending = false
	job, d := w.job(), w.deployment()
	group := job.TaskGroups[0]
	isOld := func(t *task) bool { return t.wanted() && t.spec != specOf(job) }
	for _, t := range w.tasks(func(t *task) bool { return t.canary() && (!active(d) || t.deployment != d.ID) }) {
		t.DesiredStatus = api.AllocDesiredStatusStop
	}
	if d == nil {
		d = w.deploy(len(w.tasks(isOld)) > 0)
	}
	if d.Status == api.DeploymentStatusFailed || d.Status == api.DeploymentStatusPaused {
		return
	}
	state := d.TaskGroups["main"]
	if state.DesiredCanaries > 0 && !state.Promoted {
		for len(state.PlacedCanaries) < state.DesiredCanaries {
			w.place(d, true)
		}
		return
	}
	for _, t := range w.tasks(func(t *task) bool {
		return t.wanted() && !t.alive() && t.marked && (t.deployment != d.ID || !active(d))
	}) {
		t.DesiredStatus, t.NextAllocation = api.AllocDesiredStatusStop, w.place(d, false).ID
	}
	wanted := w.tasks((*task).wanted)
	for ; len(wanted) > *group.Count; wanted = w.tasks((*task).wanted) {
		append(w.tasks(isOld), wanted...)[0].DesiredStatus = api.AllocDesiredStatusStop
	}
	for range *group.Count - len(wanted) {
		w.place(d, false)
	}
	unproven := w.tasks(func(t *task) bool { return t.wanted() && t.deployment == d.ID && !t.healthy() })
	switch old := w.tasks(isOld); {
	case !active(d) || len(unproven) > 0:
	case len(old) > 0:
		old[0].DesiredStatus = api.AllocDesiredStatusStop
		w.place(d, false)
	default:
		d.Status, *job.Stable = api.DeploymentStatusSuccessful, true
		state.HealthyAllocs = len(w.tasks(func(t *task) bool { return t.wanted() && t.healthy() }))
	}
}

func (w *world) deploy(destructive bool) *api.Deployment {
	job := w.job()
	for _, earlier := range w.deployments {
		if active(earlier) {
			earlier.Status = api.DeploymentStatusCancelled
		}
	}
	d := &api.Deployment{
		ID: fmt.Sprint("deployment-", w.next()), JobVersion: *job.Version, JobCreateIndex: *job.CreateIndex,
		Status: api.DeploymentStatusRunning, TaskGroups: map[string]*api.DeploymentState{"main": {}},
	}
	if destructive {
		d.TaskGroups["main"].DesiredCanaries = *job.TaskGroups[0].Update.Canary
	}
	w.deployments = slices.Insert(w.deployments, 0, d)
	for _, t := range w.tasks(func(t *task) bool { return t.wanted() && t.alive() && t.spec == specOf(job) }) {
		t.JobVersion, t.deployment, t.DeploymentStatus = *job.Version, d.ID, &api.AllocDeploymentStatus{}
	}
	return d
}

// advance moves one allocation on: it starts, gets judged, or exits.
func (w *world) advance(t *task) {
	d := w.deployment()
	switch {
	case !t.alive():
	case !t.wanted():
		t.ClientStatus = api.AllocClientStatusComplete
	case t.ClientStatus == api.AllocClientStatusPending:
		t.ClientStatus = api.AllocClientStatusRunning
	case t.ClientDescription == "true":
		w.crash(t)
	case t.DeploymentStatus.Healthy == nil && d != nil && t.deployment == d.ID:
		t.DeploymentStatus.Healthy, w.pending = new(true), true
	}
}

func (w *world) crash(t *task) {
	if !t.alive() {
		return
	}
	t.ClientStatus = api.AllocClientStatusFailed
	if d := w.deployment(); active(d) && t.deployment == d.ID && t.wanted() && t.DeploymentStatus.Healthy == nil {
		t.DeploymentStatus.Healthy = new(false)
		w.fail("Failed due to unhealthy allocations")
	} else if active(d) && t.deployment == d.ID && !t.canary() && t.wanted() {
		w.fail("Failed due to progress deadline")
	}
}

func (w *world) fail(description string) {
	d := w.deployment()
	d.Status, d.StatusDescription, w.pending = api.DeploymentStatusFailed, description, true
	stable := slices.IndexFunc(w.versions, func(j *api.Job) bool { return *j.Stable })
	if *w.job().TaskGroups[0].Update.AutoRevert && stable >= 0 && specOf(w.versions[stable]) != specOf(w.job()) {
		d.StatusDescription += " - rolling back to job version " + fmt.Sprint(*w.versions[stable].Version)
		w.register(w.versions[stable], true)
	}
}

// promote reports whether Nomad would take the request.
func (w *world) promote() bool {
	d := w.deployment()
	if !active(d) {
		return false
	}
	state := d.TaskGroups["main"]
	canaries := w.tasks(func(t *task) bool { return t.deployment == d.ID && t.canary() && t.wanted() && t.healthy() })
	if state.Promoted || state.DesiredCanaries == 0 || len(canaries) < state.DesiredCanaries {
		return false
	}
	for _, t := range canaries {
		t.DeploymentStatus.Canary = false
	}
	state.Promoted, w.pending = true, true
	return true
}

// running returns the specs that have processes.
func (w *world) running() []string {
	var specs []string
	for _, t := range w.tasks((*task).alive) {
		specs = append(specs, t.spec)
	}
	slices.Sort(specs)
	return slices.Compact(specs)
}

func (w *world) observe() *state.State {
	s := &state.State{Key: job.Key{Namespace: "default", ID: "web"}, Record: w.record, Deployments: w.deployments, SinceActivity: time.Minute}
	for _, job := range w.versions {
		s.Versions = append(s.Versions, state.Version{Number: *job.Version, Spec: state.SpecID(specOf(job)), Job: job})
		s.Job = w.job()
	}
	for _, t := range w.allocs {
		s.Allocs = append(s.Allocs, health.Alloc{AllocationListStub: &t.AllocationListStub, UpFor: time.Minute})
	}
	if w.pending {
		s.Evals = []*api.Evaluation{{Status: api.EvalStatusPending}}
	}
	return s
}

func (w *world) desire(b blueprint) *state.Desired {
	d := &state.Desired{Hash: b.name, File: "web.nomad.hcl", Job: b.job(), Matches: map[uint64]bool{}}
	for i, job := range w.versions {
		d.Matches[*job.Version] = job.Meta["spec"] == b.name && job.TaskGroups[0].ReschedulePolicy.Attempts == nil
		d.Live = d.Live || (i == 0 && d.Matches[*job.Version])
	}
	return d
}

// act carries out a step's write, and reports whether Nomad would take it.
func (w *world) act(step Step) bool {
	switch step.Do {
	case Submit:
		if len(w.versions) > 0 && step.Job == w.job() {
			w.pending = true // an unchanged spec makes no version
			return true
		}
		w.register(step.Job, false)
		if step.FromGit {
			w.registered[step.Job.Meta["spec"]]++
		}
	case Revert:
		w.register(w.versions[slices.IndexFunc(w.versions, func(j *api.Job) bool { return *j.Version == step.Version })], false)
	case Rescale:
		w.act(Step{Do: Reschedule})
		w.register(w.job(), *w.job().Stable)
	case Evaluate, Reschedule:
		policy := w.job().TaskGroups[0].ReschedulePolicy
		for _, t := range w.allocs {
			t.marked = t.marked || (step.Do == Reschedule && !t.alive() && (*policy.Unlimited || policy.Attempts != nil))
		}
		w.pending = true
	case FailDeployment:
		w.fail("Deployment marked as failed")
	case PromoteCanaries:
		return w.promote()
	default:
	}
	return true
}
