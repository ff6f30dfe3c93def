package lab

import (
	"cmp"
	"maps"
	"time"

	"github.com/hashicorp/nomad/api"
)

// MainTask is the name of every group's main task.
const MainTask = "app"

// A TaskKind is a task's place in the life of its allocation.
type TaskKind int

// A hook ends by itself. The other kinds run until they are stopped.
const (
	// Plain has no lifecycle block: to Nomad it is a second main task.
	Plain TaskKind = iota
	Prestart
	Poststart
	Poststop
	PrestartSidecar
	PoststartSidecar
)

func (k TaskKind) isHook() bool { return k == Prestart || k == Poststart || k == Poststop }

func (k TaskKind) lifecycle() *api.TaskLifecycle {
	switch k {
	case Prestart, PrestartSidecar:
		return &api.TaskLifecycle{Hook: api.TaskLifecycleHookPrestart, Sidecar: !k.isHook()}
	case Poststart, PoststartSidecar:
		return &api.TaskLifecycle{Hook: api.TaskLifecycleHookPoststart, Sidecar: !k.isHook()}
	case Poststop:
		return &api.TaskLifecycle{Hook: api.TaskLifecycleHookPoststop}
	default:
		return nil
	}
}

// A Task runs beside a [Job]'s main task, at the same version. Its other fields mean what the job's do.
type Task struct {
	Name string
	Kind TaskKind

	Crash       bool
	CrashWhile  string
	LingerWhile string
	Linger      time.Duration
	// RunWhile and RunFor keep a hook from completing.
	RunWhile string
	RunFor   time.Duration
}

func (t Task) mayCrash() bool { return t.Crash || t.CrashWhile != "" }

func (j Job) tasks() []*api.Task {
	main := j.task(script{
		Task: Task{
			Name: MainTask, Crash: j.Crash, CrashWhile: j.CrashWhile,
			Linger: j.Linger, LingerWhile: j.LingerWhile, RunFor: j.RunFor, RunWhile: j.RunWhile,
		},
		completes: j.isBatch(), startFailsWhile: j.StartFailsWhile, spareFirst: j.SpareFirst, prelude: j.Prelude,
	})
	main.Leader = j.Leader
	maps.Copy(main.Env, j.Env)

	if j.PendingWhile != "" {
		j = j.With(Task{Name: "prepare", Kind: Prestart, RunWhile: j.PendingWhile})
	}
	tasks := []*api.Task{main}
	for _, t := range j.Tasks {
		tasks = append(tasks, j.task(script{Task: t, completes: t.Kind.isHook()}))
	}
	return tasks
}

func (j Job) task(s script) *api.Task {
	task := &api.Task{
		Name:       s.Name,
		Driver:     "raw_exec",
		Lifecycle:  s.Kind.lifecycle(),
		Config:     map[string]any{"command": "/bin/sh", "args": []any{"-c", s.String()}},
		Env:        map[string]string{"VERSION": j.Version},
		KillSignal: "SIGTERM",
		Resources:  &api.Resources{CPU: new(10), MemoryMB: new(cmp.Or(j.MemoryMB, 16))},
		LogConfig:  &api.LogConfig{MaxFiles: new(1), MaxFileSizeMB: new(1)},
	}
	if s.Linger > 0 || s.LingerWhile != "" {
		task.KillTimeout = new(s.Linger + Patience)
	}
	return task
}
