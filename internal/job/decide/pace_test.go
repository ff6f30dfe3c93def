package decide

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/compare"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/job/release"
	"github.com/jobctl/jobctl/internal/job/state"
)

func serversOf(oldest, newest string) release.Servers {
	if oldest == "" {
		return release.Servers{}
	}
	return release.Servers{Oldest: version.Must(version.NewVersion(oldest)), Newest: version.Must(version.NewVersion(newest))}
}

func TestTheTechniqueSuitsEveryServer(t *testing.T) {
	for _, tc := range []struct {
		oldest, newest string
		want           state.Technique
		wayOut         string
	}{
		{"1.6.3", "1.6.3", state.Fence, ""},
		{"1.9.7", "1.10.5+ent", state.Fence, ""},
		{"1.10.5", "1.11.0-beta.1", "", "upgrade them all"},
		{"1.9.7", "1.11.3", "", "upgrade them all"},
		{"1.11.0", "1.11.0", "", "upgrade the servers"},
		{"1.11.1", "1.11.1", "", "upgrade the servers"},
		{"1.11.1", "1.11.2", "", "upgrade them all"},
		{"1.11.2", "1.11.2", state.Deployment, ""},
		{"1.11.3", "2.0.5", state.Deployment, ""},
		{"", "", "", "ACL policy"},
	} {
		t.Run(tc.oldest+" to "+tc.newest, func(t *testing.T) {
			f := newFleet(tc.oldest, tc.newest)
			step := f.next()
			if tc.want == "" {
				if step.Outcome != Blocked || step.Verdict.Action != Hold || !strings.Contains(step.Reason, tc.wayOut) || step.Record.Step.Kind != "" {
					t.Fatalf("got %s %s (%s), want a refusal that says %q", step.Do, step.Outcome, step.Reason, tc.wayOut)
				}
				return
			}
			if st, err := state.StageOf(step.Job); err != nil || st.Technique != tc.want {
				t.Fatalf("got %q (%v), want %q", st.Technique, err, tc.want)
			}
			if copied := step.Job.LookupTaskGroup("main-jobctl") != nil; copied != (tc.want == state.Fence) {
				t.Errorf("the job has a copy of its group: %t", copied)
			}
		})
	}
}

func TestStrictPacingRefusesWhatItCannotHold(t *testing.T) {
	deployment := func(status string) func(*fleet) {
		return func(f *fleet) {
			f.Deployments = []*api.Deployment{{Status: status, JobVersion: 7, JobCreateIndex: f.Created()}}
		}
	}
	for name, tc := range map[string]struct {
		release string
		change  func(*fleet)
		says    string
	}{
		"a failed deployment":    {deploying, deployment(api.DeploymentStatusFailed), "nomad system gc"},
		"a cancelled deployment": {deploying, deployment(api.DeploymentStatusCancelled), "nomad system gc"},
		"an old client":          {deploying, func(f *fleet) { f.Nodes["b"].Version = "1.10.5" }, "upgrade node-b"},
		"a renamed group":        {deploying, func(f *fleet) { f.wanted().TaskGroups[0].Name = new("other") }, "stop group main on every node"},
		"manual health":          {deploying, func(f *fleet) { f.wanted().Update.HealthCheck = new("manual") }, "to a person"},
		"no max_parallel":        {fencing, func(f *fleet) { f.wanted().Update.MaxParallel = new(0) }, "give it an update block"},
		"a new job name":         {fencing, func(f *fleet) { f.wanted().Name = new("other") }, "keep the name"},
		"unknown nodes":          {fencing, func(f *fleet) { f.Nodes = nil }, "may not read nodes"},
		"the copy's name": {fencing, func(f *fleet) {
			f.wanted().AddTaskGroup(api.NewTaskGroup("main-jobctl", 1))
		}, "rename that group"},
		"a group's Variable": {fencing, func(f *fleet) {
			f.wanted().TaskGroups[0].Tasks[0].Templates = []*api.Template{{EmbeddedTmpl: new(`{{ nomadVar "nomad/jobs/ingress/main" }}`)}}
		}, "may not read nomad/jobs/ingress/main"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(tc.release, tc.release)
			tc.change(f)
			if step := f.next(); step.Outcome != Blocked || !strings.Contains(step.Reason, tc.says) || !strings.Contains(step.Reason, "--pacing native") {
				t.Errorf("got %s %s (%s), want a refusal that says %q", step.Do, step.Outcome, step.Reason, tc.says)
			}
		})
	}
}

func TestAChangeThatRestartsNothingIsNotPaced(t *testing.T) {
	for name, updates := range map[string]*api.DesiredUpdates{
		"in place":              {InPlaceUpdate: 3},
		"a narrower constraint": {InPlaceUpdate: 2, DestructiveUpdate: 1},
		"one datacenter less":   {InPlaceUpdate: 2, Stop: 1},
	} {
		f := newFleet(fencing, fencing)
		f.goal.Desired.DryRun = &api.JobPlanResponse{Annotations: &api.PlanAnnotations{DesiredTGUpdates: map[string]*api.DesiredUpdates{"main": updates}}}
		if step := f.next(); step.Do != Submit || state.Temporary(step.Job) {
			t.Errorf("%s: got %s (%s), want the spec itself", name, step.Do, step.Reason)
		}
	}
}

func TestAFenceDecides(t *testing.T) {
	const soaked = 31 * time.Minute
	crash := func(f *fleet) { f.on("a").ClientStatus = api.AllocClientStatusFailed }
	upgrade := func(f *fleet) { f.Servers = serversOf(fencing, deploying) }
	for name, tc := range map[string]struct {
		up     time.Duration
		change func(*fleet)
		do     Act
		says   string
		back   bool
	}{
		"waits for health":             {0, nil, Wait, "waiting for node-a to be healthy", false},
		"waits out the stagger":        {30 * time.Minute, nil, Wait, "stagger of 30m", false},
		"moves the next node":          {soaked, nil, Submit, "stopping the job on node-b", false},
		"passes an ineligible node":    {soaked, func(f *fleet) { f.Nodes["b"].SchedulingEligibility = api.NodeSchedulingIneligible }, Submit, "on node-c", false},
		"waits after a drained batch":  {time.Minute, func(f *fleet) { f.drain("a") }, Wait, "stagger of 30m", false},
		"waits anew after a flap":      {soaked, func(f *fleet) { f.on("a").UpFor = time.Minute }, Wait, "stagger of 30m", false},
		"turns back at a crash":        {time.Minute, crash, Submit, "stopping the job on node-a", true},
		"turns back at the deadline":   {soaked, func(f *fleet) { f.on("a").ClientStatus = api.AllocClientStatusPending }, Submit, "on node-a", true},
		"lets a template restart":      {soaked, func(f *fleet) { f.restart("a", api.TaskRestartSignal, api.TaskTerminated) }, Wait, "to be healthy", false},
		"turns back at a late crash":   {soaked, func(f *fleet) { f.restart("a", api.TaskTerminated) }, Submit, "on node-a", true},
		"goes on without a record":     {soaked, func(f *fleet) { f.Record = record.Record{} }, Submit, "on node-b", false},
		"goes on under another spec":   {soaked, func(f *fleet) { f.want("v3") }, Submit, "on node-b", false},
		"goes on under native pacing":  {soaked, func(f *fleet) { f.goal.Settings.Pacing = "" }, Submit, "on node-b", false},
		"turns back when Git does":     {time.Minute, func(f *fleet) { f.want("v1") }, Submit, "on node-a", true},
		"turns back when superseded":   {time.Minute, func(f *fleet) { f.want("v3"); f.goal.Supersede = true }, Submit, "on node-a", true},
		"aborts without Git":           {time.Minute, func(f *fleet) { f.goal = Goal{Command: Abort} }, Submit, "on node-a", true},
		"stops at an upgraded server":  {soaked, upgrade, Finish, "could crash", false},
		"stops at unreadable versions": {soaked, func(f *fleet) { f.Servers = release.Servers{} }, Finish, "ACL policy", false},
		"aborts after an upgrade":      {soaked, func(f *fleet) { upgrade(f); f.goal = Goal{Command: Abort} }, Submit, "registering the old spec", true},
		"is dropped by --allow-mixed":  {time.Minute, func(f *fleet) { f.want("v3"); f.goal.AllowMixed = true }, Submit, "unfinished", false},
		"refuses a damaged stage":      {soaked, func(f *fleet) { f.Job.Constraints[0].RTarget = "x" }, Finish, "damaged", false},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(fencing, fencing)
			f.carryOut(t, f.next())
			f.carryOut(t, f.next())
			f.pass(tc.up)
			if tc.change != nil {
				tc.change(f)
			}
			step := f.next()
			if step.Do == Evaluate {
				f.memory, f.Record = step.Memory, step.Record
				step = f.next()
			}
			if step.Do != tc.do || !strings.Contains(step.Reason, tc.says) || step.Record.Step.Back != tc.back {
				t.Errorf("got %s (%s), back %t; want %s (%s), back %t", step.Do, step.Reason, step.Record.Step.Back, tc.do, tc.says, tc.back)
			}
			if step.Verdict.Sync == Drift || (step.Do == Wait && step.For != Progress) {
				t.Errorf("the job is %s, and the run waits for %q", step.Verdict.Sync, step.For)
			}
		})
	}
}

// A run that is killed after each write never remembers having evaluated the job.
func TestUnwindingDoesNotStartTheCrashAgain(t *testing.T) {
	f := newFleet(fencing, fencing)
	f.carryOut(t, f.next())
	f.carryOut(t, f.next())
	f.on("a").ClientStatus = api.AllocClientStatusFailed
	if step := f.next(); step.Do != Submit || !step.Record.Step.Back {
		t.Errorf("got %s (%s), want the first stage of the way back", step.Do, step.Reason)
	}
}

// Whenever a fence is aborted, and whatever Nomad's history still has, it ends with one real spec.
func TestAFenceEndsWithARealSpec(t *testing.T) {
	const writes = 14 // two for each of three nodes and two ways, the switch and the real spec
	for abortAt := 1; abortAt <= writes; abortAt++ {
		t.Run(fmt.Sprint("aborted after write ", abortAt), func(t *testing.T) {
			f := newFleet(fencing, fencing)
			want, began := "v2", f.next().Verdict.Duration
			for n := 0; n == 0 || state.Temporary(f.Job); n++ {
				if n == abortAt {
					f.goal, want = Goal{Command: Abort}, "v1"
				}
				f.memory = Memory{}
				before := f.specs()
				f.carryOut(t, f.next())
				if changed := slices.DeleteFunc([]string{"a", "b", "c"}, func(id string) bool { return f.specs()[id] == before[id] }); len(changed) > 1 {
					t.Fatalf("write %d disturbed %v", n, changed)
				}
				f.pass(31 * time.Minute)
			}
			if got := f.specs(); !compare.Equal(f.Job, ingress(want)) || got["a"] != "main "+want || got["b"] != got["a"] || got["c"] != got["a"] {
				t.Errorf("the nodes run %v, want %s", got, want)
			}
			if want := 5*(30*time.Minute+10*time.Second) + 10*time.Second; began != want {
				t.Errorf("the plan gave it %s, want %s", began, want)
			}
		})
	}
}

func TestADeploymentDecides(t *testing.T) {
	const soaked = 31 * time.Minute
	status := func(status string) func(*fleet) { return func(f *fleet) { f.Deployments[0].Status = status } }
	for name, tc := range map[string]struct {
		up     time.Duration
		change func(*fleet)
		do     Act
		says   string
	}{
		"waits for health":      {0, nil, Wait, "waiting for node-a to be healthy"},
		"waits out the stagger": {30 * time.Minute, nil, Wait, "stagger of 30m"},
		"lets the next node go": {soaked, nil, MarkHealthy, "1 of 3 nodes"},
		"gives a node that joins no stagger": {soaked, func(f *fleet) {
			f.join("d")
			f.on("d").UpFor = time.Minute
		}, MarkHealthy, "2 of 4 nodes"},
		"stands while paused":        {soaked, status(api.DeploymentStatusPaused), Wait, "paused"},
		"turns back at a failure":    {time.Minute, status(api.DeploymentStatusFailed), Submit, "the old spec"},
		"bears one crash":            {time.Minute, func(f *fleet) { f.restart("a", api.TaskTerminated) }, Wait, "to be healthy"},
		"forestalls a crash loop":    {time.Minute, func(f *fleet) { f.restart("a", api.TaskTerminated, api.TaskTerminated) }, Submit, "the old spec"},
		"renews an early success":    {soaked, status(api.DeploymentStatusSuccessful), Submit, "moving a batch"},
		"but not before the stagger": {time.Minute, status(api.DeploymentStatusSuccessful), Wait, "stagger of 30m"},
		"ends without a stagger":     {time.Minute, func(f *fleet) { f.drain("b"); f.drain("c") }, Submit, "registering it as it is"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(deploying, deploying)
			f.carryOut(t, f.next())
			f.pass(tc.up)
			if tc.change != nil {
				tc.change(f)
			}
			if step := f.next(); step.Do != tc.do || !strings.Contains(step.Reason, tc.says) {
				t.Errorf("got %s (%s), want %s (%s)", step.Do, step.Reason, tc.do, tc.says)
			}
		})
	}
}

func TestNativePacingWarnsOfWhatTheServersIgnore(t *testing.T) {
	for name, tc := range map[string]struct {
		release string
		change  func(*api.Job)
		says    string
	}{
		"old servers":         {fencing, nil, "does not keep max_parallel and stagger"},
		"a group's own block": {fencing, func(j *api.Job) { j.TaskGroups[0].Update, j.Update = j.Update, nil }, "restarts every node at once"},
		"1.11.1":              {"1.11.1", nil, "does not keep max_parallel when"},
		"new servers":         {deploying, nil, `ignores stagger = "30m"`},
		"no stagger":          {deploying, func(j *api.Job) { j.Update.Stagger = nil }, ""},
		"no update block":     {fencing, func(j *api.Job) { j.Update = nil }, ""},
		"a single batch":      {fencing, func(j *api.Job) { j.Update.MaxParallel = new(3) }, ""},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(tc.release, tc.release)
			f.goal.Settings.Pacing = ""
			if tc.change != nil {
				tc.change(f.wanted())
			}
			step := f.next()
			if got := strings.Join(step.Warnings, "\n"); step.Do != Submit || !strings.Contains(got, tc.says) || (got == "") != (tc.says == "") {
				t.Errorf("got %s with warnings %q, want %q", step.Do, got, tc.says)
			}
		})
	}
}
