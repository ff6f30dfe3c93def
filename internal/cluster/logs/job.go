package logs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/nomad/api"
	"golang.org/x/sync/errgroup"

	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/health"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/ptr"
	"github.com/jobctl/jobctl/internal/text/redact"
)

// A Source is one output of one task of one allocation.
type Source struct {
	// Job is the ID of the run, for a periodic or parameterized job.
	Job        string       `json:"id"`
	Version    uint64       `json:"version"`
	Allocation string       `json:"allocation"`
	Node       string       `json:"node"`
	Task       string       `json:"task"`
	Stream     nomad.Stream `json:"stream"`
}

// A Reader reads the logs of all of a job's allocations.
type Reader struct {
	Client *nomad.Client
	Key    job.Key
	// Task is "" for every task.
	Task    string
	Streams []nomad.Stream
	// Last is how many earlier lines of each log are shown.
	Last int
	// Secrets is nil if nothing is to be masked.
	Secrets *redact.Redactor
	// Lines and Warn are called one at a time.
	Lines func(Source, []string)
	Warn  func(string)

	output sync.Mutex
	// versions are the job's, newest first, and mask knows their secrets.
	versions []*api.Job
	mask     *redact.Redactor
	// runsSeen is the index up to which the runs of a periodic or parameterized job have been looked at.
	runsSeen uint64
}

// MostLines is the most that Last may be.
const MostLines = 10_000

// A look is what there is to read at one moment.
type look struct {
	// all holds every allocation, and current those whose earlier lines are worth showing.
	all, current []health.Alloc
	mask         *redact.Redactor
}

func (r *Reader) emit(s Source, lines []string) {
	r.output.Lock()
	defer r.output.Unlock()
	if len(lines) > 0 {
		r.Lines(s, lines)
	}
}

func (r *Reader) warn(format string, args ...any) {
	r.output.Lock()
	defer r.output.Unlock()
	r.Warn(fmt.Sprintf(format, args...))
}

func (r *Reader) warnOf(s Source, err error) {
	r.warn("allocation %.8s on %s, task %s: %v", s.Allocation, s.Node, s.Task, err)
}

// Recent passes on the last lines of each log, one log after the other. A log that cannot be
// read, as on a node that is down, is an error only if no other can.
func (r *Reader) Recent(ctx context.Context) error {
	l, err := r.firstLook(ctx)
	if err != nil {
		return err
	}
	sources := r.sources(l.current)
	if len(l.all) == 0 && state.KindOf(r.versions[0]) == state.Parameterized {
		return fmt.Errorf("job %q has no logs: it runs only when it is dispatched, and Nomad has no allocation of such a run", r.Key)
	}
	if len(sources) == 0 {
		return fmt.Errorf("job %q has no logs: Nomad has no allocation of it in which the task has started; %s shows why", r.Key, r.Key.Command("status"))
	}
	lines, failures := make([][]string, len(sources)), make([]error, len(sources))
	var g errgroup.Group
	g.SetLimit(8)
	for i, s := range sources {
		g.Go(func() error {
			lines[i], failures[i] = lastLines(ctx, r.Client, r.Key.Scope(), s.log(), r.Last, l.mask)
			return nil
		})
	}
	_ = g.Wait() // each failure is in failures
	if !slices.Contains(failures, nil) || ctx.Err() != nil {
		return cmp.Or(context.Cause(ctx), failures[0])
	}
	for i, s := range sources {
		r.emit(s, lines[i])
		if failures[i] != nil {
			r.warnOf(s, failures[i])
		}
	}
	if r.Last > 0 && !slices.ContainsFunc(lines, func(lines []string) bool { return len(lines) > 0 }) {
		r.warn("the logs are empty")
	}
	return nil
}

func (s Source) log() nomad.Log {
	return nomad.Log{Allocation: s.Allocation, Task: s.Task, Stream: s.Stream}
}

func (r *Reader) sources(allocs []health.Alloc) (sources []Source) {
	for _, a := range allocs {
		for _, task := range startedTasks(a) {
			if (r.Task != "" && task != r.Task) || Disabled(r.groupOf(a), task) {
				continue
			}
			for _, stream := range r.Streams {
				sources = append(sources, Source{a.JobID, a.JobVersion, a.ID, a.NodeName, task, stream})
			}
		}
	}
	return sources
}

func (r *Reader) groupOf(a health.Alloc) *api.TaskGroup {
	for _, v := range r.versions {
		if a.JobID != r.Key.ID || ptr.Value(v.Version) == a.JobVersion {
			return v.LookupTaskGroup(a.TaskGroup)
		}
	}
	return nil
}

// Disabled reports whether a task of a group, which may be nil, has its logs turned off.
func Disabled(g *api.TaskGroup, task string) bool {
	return slices.ContainsFunc(ptr.Value(g).Tasks, func(t *api.Task) bool {
		return t.Name == task && ptr.Value(ptr.Value(t.LogConfig).Disabled)
	})
}

func (r *Reader) firstLook(ctx context.Context) (look, error) {
	l, err := r.look(ctx)
	if err != nil {
		return l, err
	}
	var tasks []string
	for _, v := range r.versions {
		for _, g := range v.TaskGroups {
			for _, t := range g.Tasks {
				tasks = append(tasks, t.Name)
			}
		}
	}
	slices.Sort(tasks)
	if r.Task != "" && !slices.Contains(tasks, r.Task) {
		return l, fmt.Errorf("job %q has no task %q, only %s", r.Key, r.Task, strings.Join(slices.Compact(tasks), ", "))
	}
	return l, nil
}

var errNoJob = errors.New("there are no logs, since Nomad has no such job: it was never applied, or has been purged")

// look reads the allocations before the versions, so that it knows the secrets of each.
func (r *Reader) look(ctx context.Context) (look, error) {
	stubs, _, err := r.Client.Allocations(ctx, r.Key)
	if err != nil {
		return look{}, err
	}
	if err := r.readVersions(ctx); err != nil {
		return look{}, err
	}
	if state.KindOf(r.versions[0]).Parent() {
		return r.lookAtRuns(ctx)
	}
	all := state.AllocsOf(stubs)
	return look{all, current(all), r.mask}, nil
}

func (r *Reader) readVersions(ctx context.Context) error {
	live, err := r.Client.Job(ctx, r.Key)
	if live == nil {
		return cmp.Or(err, errNoJob)
	}
	if len(r.versions) > 0 && ptr.Value(r.versions[0].JobModifyIndex) == ptr.Value(live.JobModifyIndex) {
		return nil
	}
	versions, err := r.Client.Versions(ctx, r.Key)
	if len(versions) == 0 {
		return cmp.Or(err, errNoJob)
	}
	// An allocation may outlive its version, so the secrets add up.
	r.versions, r.mask = versions, cmp.Or(r.mask, r.Secrets).With(versions...)
	return nil
}

// lookAtRuns takes the runs that are under way as current or, without any, the last that has started.
func (r *Reader) lookAtRuns(ctx context.Context) (look, error) {
	const mostRuns = 10
	runs, err := r.Client.WithRuns(ctx, r.Key)
	if err != nil {
		return look{}, err
	}
	runs = slices.DeleteFunc(runs, func(run *api.JobListStub) bool { return run.ParentID != r.Key.ID })
	slices.SortFunc(runs, func(a, b *api.JobListStub) int { return cmp.Compare(b.CreateIndex, a.CreateIndex) })
	l := look{mask: r.mask}
	for _, run := range runs[:min(len(runs), mostRuns)] {
		ended := state.Run{JobListStub: run}.Ended()
		if ended && len(l.current) > 0 && run.ModifyIndex <= r.runsSeen {
			continue
		}
		k := job.Key{Region: r.Key.Region, Namespace: r.Key.Namespace, ID: run.ID}
		stubs, _, err := r.Client.Allocations(ctx, k)
		if err != nil {
			return look{}, err
		}
		// A dispatch brings meta of its own.
		spec, err := r.Client.Job(ctx, k)
		if err != nil {
			return look{}, err
		}
		if spec == nil {
			continue
		}
		allocs := state.AllocsOf(stubs)
		l.all, l.mask = append(allocs, l.all...), l.mask.With(spec)
		if !ended || len(l.current) == 0 {
			l.current = append(current(allocs), l.current...)
		}
	}
	for _, run := range runs {
		r.runsSeen = max(r.runsSeen, run.ModifyIndex)
	}
	return l, nil
}
