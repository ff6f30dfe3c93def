package lab

import (
	"cmp"
	"slices"
	"time"

	"github.com/hashicorp/nomad/api"
)

// Zero stands for a real 0 in Job.Count, Group.Count and Update.MaxParallel,
// where 0 itself selects the default.
const Zero = -1

// UntilMarked is an Update.MinHealthy that outlasts a test. See [Cluster.MarkHealthy].
const UntilMarked = 4 * time.Minute

// A Job describes a raw_exec job with short timings, whose tasks a [Watcher]
// can see. Only ID is required.
type Job struct {
	ID        string
	Namespace string // default: the connection's
	Type      string // default service
	// Version marks the tasks' processes; changing it replaces them. Default v1.
	Version string
	Count   int // default 1
	// Groups replaces the one group, "main". Each inherits what it leaves unset.
	Groups []Group

	// Tasks run beside the main task, [MainTask], which the fields from Env on describe.
	Tasks []Task
	// Leader makes the main task its group's leader: when it ends, Nomad stops the others.
	Leader bool
	// Checks belong to one service of each group.
	Checks []Check
	// Consul registers that service in Consul, and not in Nomad.
	Consul bool
	// HealthByChecks sets health_check = "checks". Otherwise Nomad goes by task states.
	HealthByChecks bool
	// ShutdownDelay passes between an allocation's being stopped and its tasks' being told.
	ShutdownDelay time.Duration

	Cron            string // makes the job periodic
	ProhibitOverlap bool
	Parameterized   bool
	Datacenters     []string
	NodePool        string
	Priority        int
	Meta            map[string]string
	Constraints     []*api.Constraint

	Update Update
	// Restarts is how often a failed task is restarted in place, each time after RestartDelay.
	Restarts     int
	RestartDelay time.Duration // default 1s
	// RestartModeDelay makes a task that has used up its Restarts wait for an hour, and not fail.
	RestartModeDelay bool
	// NoReschedule leaves a service's failed allocations dead. Otherwise they
	// are replaced without limit, but only after a test has ended.
	NoReschedule bool
	// RescheduleSoon replaces them after 5 s, which is in the middle of a test.
	RescheduleSoon bool
	// Reschedules limits those replacements, and allows them to a batch job.
	Reschedules int
	// LostAfter keeps allocations on a silent node "unknown" for that long. Nomad 1.8 and later.
	LostAfter time.Duration
	// MigrateDisk makes Nomad prefer an allocation's node for its replacement.
	MigrateDisk bool

	Env      map[string]string
	MemoryMB int // default 16
	Port     int // a static port, reserved but not opened

	// Prelude is a shell command that the task runs first.
	Prelude string
	// Crash makes the task print [CrashMessage] and exit with [CrashCode] at once.
	Crash bool
	// CrashWhile makes it do so whenever this file exists, also later on. See [Flag].
	CrashWhile string
	// StartFailsWhile makes it do so at its start only, which spares the tasks that already run.
	StartFailsWhile string
	// SpareFirst keeps StartFailsWhile from the allocation of index 0, which a rollout replaces first.
	SpareFirst bool
	// PendingWhile keeps the task from starting while this file exists.
	PendingWhile string
	// LingerWhile keeps a task that was told to stop alive while this file exists.
	LingerWhile string
	// Linger keeps it alive for a fixed time.
	Linger time.Duration
	// RunWhile keeps a batch task from completing while this file exists.
	RunWhile string
	// RunFor keeps it from completing for a fixed time.
	RunFor time.Duration
}

// A Group overrides settings of its [Job] for one task group.
type Group struct {
	Name       string
	Version    string
	Count      int
	Port       int
	Crash      bool
	CrashWhile string
	Update     *Update
	// Tasks and Checks are added to the job's.
	Tasks  []Task
	Checks []Check
}

// Update is the update block of a service or system job.
type Update struct {
	MaxParallel     int // default 1
	Canary          int
	AutoPromote     bool
	AutoRevert      bool
	MinHealthy      time.Duration // default 1s, or 3s for tasks that may crash
	HealthyDeadline time.Duration // default 5m
	// ProgressDeadline must exceed HealthyDeadline, whose default shrinks to fit.
	// Without it, the first unhealthy allocation fails the deployment.
	ProgressDeadline time.Duration
	Stagger          time.Duration // default 1s
}

// At returns the same job with another version marker.
func (j Job) At(version string) Job {
	j.Version = version
	return j
}

// Crashing returns the same job with tasks that crash at once.
func (j Job) Crashing() Job {
	j.Crash = true
	return j
}

// With returns the same job with more tasks beside the main one.
func (j Job) With(tasks ...Task) Job {
	j.Tasks = slices.Concat(j.Tasks, tasks)
	return j
}

// Realistic returns the same job as people write it: with the prestart task "setup",
// the sidecar "logs", which takes a second to stop, and the poststop task "cleanup".
// Unless it is a batch job, its health goes by checks, of which "alive" always passes.
func (j Job) Realistic() Job {
	if !j.isBatch() {
		j.Checks = slices.Concat(j.Checks, []Check{{Name: "alive"}})
		j.HealthByChecks = true
	}
	if j.mayCrash() {
		// The client judges health without knowing of a crash until the sidecar has stopped.
		j.Update.MinHealthy = cmp.Or(j.Update.MinHealthy, 6*time.Second)
	}
	return j.With(
		Task{Name: "setup", Kind: Prestart},
		Task{Name: "logs", Kind: PrestartSidecar, Linger: time.Second},
		Task{Name: "cleanup", Kind: Poststop},
	)
}

// API returns the job as a parser would, before defaults are filled in.
func (j Job) API() *api.Job {
	j.Type = cmp.Or(j.Type, api.JobTypeService)
	job := &api.Job{
		ID: &j.ID, Name: &j.ID, Type: &j.Type,
		Namespace: unlessZero(j.Namespace), NodePool: unlessZero(j.NodePool), Priority: unlessZero(j.Priority),
		Datacenters: j.Datacenters, Meta: j.Meta, Constraints: j.Constraints,
	}
	if j.mayCrash() {
		// A busy client that hears of a crash too late has called the task healthy by then.
		j.Update.MinHealthy = cmp.Or(j.Update.MinHealthy, 3*time.Second)
	}
	if !j.isBatch() {
		job.Update = j.Update.api(j.healthCheck())
	}
	if j.Cron != "" {
		job.Periodic = &api.PeriodicConfig{Spec: &j.Cron, SpecType: new(api.PeriodicSpecCron), ProhibitOverlap: unlessZero(j.ProhibitOverlap)}
	}
	if j.Parameterized {
		job.ParameterizedJob = &api.ParameterizedJobConfig{Payload: "optional"}
	}
	if len(j.Groups) == 0 {
		j.Groups = []Group{{Name: "main"}}
	}
	for _, g := range j.Groups {
		job.TaskGroups = append(job.TaskGroups, j.group(g))
	}
	return job
}

func (j Job) isBatch() bool  { return j.Type == api.JobTypeBatch || j.Type == api.JobTypeSysbatch }
func (j Job) isSystem() bool { return j.Type == api.JobTypeSystem || j.Type == api.JobTypeSysbatch }

func (j Job) mayCrash() bool {
	inGroup := func(g Group) bool {
		return g.Crash || g.CrashWhile != "" || slices.ContainsFunc(g.Tasks, Task.mayCrash)
	}
	inMain := j.Crash || j.CrashWhile != "" || j.StartFailsWhile != ""
	return inMain || slices.ContainsFunc(j.Tasks, Task.mayCrash) || slices.ContainsFunc(j.Groups, inGroup)
}

func (j Job) healthCheck() string {
	if j.HealthByChecks {
		return "checks"
	}
	return "task_states"
}

func (j Job) group(g Group) *api.TaskGroup {
	j.Version = cmp.Or(g.Version, j.Version, "v1")
	j.CrashWhile = cmp.Or(g.CrashWhile, j.CrashWhile)
	j.Crash = j.Crash || g.Crash
	j.Tasks = slices.Concat(j.Tasks, g.Tasks)
	j.Checks = slices.Concat(j.Checks, g.Checks)
	group := &api.TaskGroup{
		Name:          &g.Name,
		Count:         new(max(0, cmp.Or(g.Count, j.Count, 1))),
		EphemeralDisk: &api.EphemeralDisk{SizeMB: new(10), Migrate: unlessZero(j.MigrateDisk)},
		RestartPolicy: j.restart(),
		ShutdownDelay: unlessZero(j.ShutdownDelay),
		Services:      j.services(g.Name),
		Tasks:         j.tasks(),
	}
	if g.Update != nil {
		group.Update = g.Update.api(j.healthCheck())
	}
	if !j.isSystem() {
		group.ReschedulePolicy = j.reschedule()
	}
	if j.LostAfter > 0 {
		group.Disconnect = &api.DisconnectStrategy{LostAfter: &j.LostAfter}
	}
	if port := cmp.Or(g.Port, j.Port); port != 0 {
		group.Networks = []*api.NetworkResource{{ReservedPorts: []api.Port{{Label: "main", Value: port, HostNetwork: "ipv4"}}}}
	}
	return group
}

func (j Job) restart() *api.RestartPolicy {
	mode := api.RestartPolicyModeFail
	if j.RestartModeDelay {
		mode = api.RestartPolicyModeDelay
	}
	return &api.RestartPolicy{Attempts: &j.Restarts, Delay: new(cmp.Or(j.RestartDelay, time.Second)), Interval: new(time.Hour), Mode: &mode}
}

func (j Job) reschedule() *api.ReschedulePolicy {
	delay := 30 * time.Minute
	if j.RescheduleSoon {
		delay = 5 * time.Second // the least that Nomad accepts
	}
	return &api.ReschedulePolicy{
		Attempts:      &j.Reschedules,
		Unlimited:     new(!j.isBatch() && !j.NoReschedule && j.Reschedules == 0),
		Interval:      new(time.Hour),
		Delay:         &delay,
		DelayFunction: new("constant"),
	}
}

func (u Update) api(healthCheck string) *api.UpdateStrategy {
	return &api.UpdateStrategy{
		MaxParallel:      new(max(0, cmp.Or(u.MaxParallel, 1))),
		Canary:           &u.Canary,
		AutoPromote:      &u.AutoPromote,
		AutoRevert:       &u.AutoRevert,
		HealthCheck:      &healthCheck,
		MinHealthyTime:   new(cmp.Or(u.MinHealthy, time.Second)),
		HealthyDeadline:  new(cmp.Or(u.HealthyDeadline, u.ProgressDeadline*3/4, 5*time.Minute)),
		ProgressDeadline: &u.ProgressDeadline,
		Stagger:          new(cmp.Or(u.Stagger, time.Second)),
	}
}

func unlessZero[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}
