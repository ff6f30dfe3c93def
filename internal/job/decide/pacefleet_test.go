package decide

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/compare"
	"github.com/jobctl/jobctl/internal/job/health"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/spec"
)

// A release for each technique.
const fencing, deploying = "1.9.7", "1.11.3"

// A fleet makes the observations for the tables of strict pacing: v1 of a system job
// runs on the nodes a, b and c, and Git has v2.
type fleet struct {
	state.State
	goal   Goal
	memory Memory
	index  uint64
}

func ingress(marker string) *api.Job {
	task := &api.Task{Name: "app", Driver: "exec", Env: map[string]string{"VERSION": marker}, RestartPolicy: &api.RestartPolicy{Attempts: new(2)}}
	return &api.Job{
		ID: new("ingress"), Type: new(api.JobTypeSystem), TaskGroups: []*api.TaskGroup{api.NewTaskGroup("main", 1).AddTask(task)},
		Update: &api.UpdateStrategy{MaxParallel: new(1), Stagger: new(30 * time.Minute)},
	}
}

func markerOf(g *api.TaskGroup) string { return g.Tasks[0].Env["VERSION"] }

func newFleet(oldest, newest string) *fleet {
	f := &fleet{goal: Goal{Command: Apply, Settings: spec.Settings{Pacing: spec.PacingStrict}}}
	f.Key, f.Servers, f.Nodes = job.Key{Namespace: "default", ID: "ingress"}, serversOf(oldest, newest), map[string]*api.NodeListStub{}
	f.register(ingress("v1"))
	for _, id := range []string{"a", "b", "c"} {
		f.join(id)
	}
	f.pass(time.Hour)
	f.want("v2")
	return f
}

func (f *fleet) next() Step       { return Next(&f.State, f.goal, f.memory) }
func (f *fleet) wanted() *api.Job { return f.goal.Desired.Job }
func (f *fleet) want(marker string) {
	f.goal.Desired = &state.Desired{Hash: marker, Job: ingress(marker)}
}

func (f *fleet) register(job *api.Job) {
	f.index++
	job = compare.Copy(job)
	job.Version, job.JobModifyIndex, job.CreateIndex = new(uint64(0)), new(f.index), new(uint64(1))
	if f.Job != nil {
		*job.Version = f.Version() + 1
	}
	stored := state.Version{Number: *job.Version, Spec: state.SpecID(compare.Fingerprint(job)), Job: job}
	f.Job, f.Versions, f.SinceSubmission = job, append([]state.Version{stored}, f.Versions[:min(5, len(f.Versions))]...), 0
}

func (f *fleet) join(id string) {
	f.index++
	f.Nodes[id] = &api.NodeListStub{ID: id, Name: "node-" + id, Status: api.NodeStatusReady, SchedulingEligibility: api.NodeSchedulingEligible, CreateIndex: f.index}
	f.place(id, f.Job.TaskGroups[0])
}

// place keeps the spec's marker in the allocation's name.
func (f *fleet) place(node string, g *api.TaskGroup) {
	f.index++
	f.Allocs = append(f.Allocs, health.Alloc{AllocationListStub: &api.AllocationListStub{
		ID: node, Name: markerOf(g), NodeID: node, TaskGroup: *g.Name, JobVersion: f.Version(), CreateIndex: f.index,
		DesiredStatus: api.AllocDesiredStatusRun, ClientStatus: api.AllocClientStatusRunning,
	}})
}

// on returns the allocation that runs on a node, or nil.
func (f *fleet) on(node string) *health.Alloc {
	if i := slices.IndexFunc(f.Allocs, func(a health.Alloc) bool { return a.NodeID == node && a.Alive() }); i >= 0 {
		return &f.Allocs[i]
	}
	return nil
}

func (f *fleet) stop(node string) {
	if a := f.on(node); a != nil {
		a.DesiredStatus, a.ClientStatus = api.AllocDesiredStatusStop, api.AllocClientStatusComplete
	}
}

func (f *fleet) drain(node string) {
	f.Nodes[node].SchedulingEligibility = api.NodeSchedulingIneligible
	f.stop(node)
}

func (f *fleet) restart(node string, events ...string) {
	state := &api.TaskState{}
	for _, kind := range events {
		state.Events = append(state.Events, &api.TaskEvent{Type: kind, ExitCode: 1})
		if kind == api.TaskTerminated {
			state.Restarts++
		}
	}
	a := f.on(node)
	a.UpFor, a.TaskStates = 0, map[string]*api.TaskState{"app": state}
}

func (f *fleet) pass(d time.Duration) {
	f.SinceSubmission += d
	for i := range f.Allocs {
		f.Allocs[i].Age += d
		f.Allocs[i].UpFor += d
	}
}

// specs returns the group and the marker that each node runs.
func (f *fleet) specs() map[string]string {
	specs := map[string]string{}
	for _, a := range f.Serving() {
		specs[a.NodeID] = a.TaskGroup + " " + a.Name
	}
	return specs
}

// carryOut registers a step's job, and moves the nodes that Nomad would at once.
func (f *fleet) carryOut(t *testing.T, step Step) {
	t.Helper()
	if step.Do != Submit {
		t.Fatalf("got %s (%s), want a submission", step.Do, step.Reason)
	}
	f.Record, f.memory = step.Record, step.Memory
	f.register(step.Job)
	if f.Servers.AnyFrom(deploying) {
		f.Deployments = []*api.Deployment{{Status: api.DeploymentStatusRunning, JobVersion: f.Version(), JobCreateIndex: f.Created()}}
		f.stop("a")
		f.place("a", f.Job.TaskGroups[0])
		return
	}
	for _, node := range slices.Sorted(maps.Keys(f.Nodes)) {
		fitting := slices.DeleteFunc(slices.Clone(f.Job.TaskGroups), func(g *api.TaskGroup) bool {
			return slices.ContainsFunc(g.Constraints, func(c *api.Constraint) bool {
				return slices.Contains(strings.Split(c.RTarget, ","), node) == (c.Operand == "!=")
			})
		})
		switch a := f.on(node); {
		case len(fitting) > 1 || (len(fitting) == 1 && a != nil && a.TaskGroup != *fitting[0].Name):
			t.Fatalf("two groups overlap on node %s", node)
		case len(fitting) == 0:
			f.stop(node)
		case a != nil && a.Name == markerOf(fitting[0]):
			a.JobVersion = f.Version()
		default:
			f.stop(node)
			f.place(node, fitting[0])
		}
	}
}
