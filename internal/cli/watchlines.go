package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/report"
	"github.com/jobctl/jobctl/internal/source/reload"
	"github.com/jobctl/jobctl/internal/text/printable"
	"github.com/jobctl/jobctl/tui"
)

// watchLines prints each job once, and again whenever it changes, until ctx ends.
func watchLines(ctx context.Context, p *report.Printer, planner *diff.Planner, o tui.Options) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	watcher := planner.Watch(ctx, o.Source, o.Watch)
	failures := make(chan error)
	go reload.New(o.Source, o.Reload, watcher.SetSource).Poll(ctx, o.ReloadEvery, func(err error) {
		select {
		case failures <- err:
		case <-ctx.Done():
		}
	})
	log := changeLog{printer: p, said: map[diff.Key]string{}}
	for {
		select {
		case err := <-failures:
			p.Problems(nil, []diff.Problem{problemOf(err)})
		case snapshot, ok := <-watcher.Snapshots():
			if !ok {
				return nil
			}
			if err := log.write(snapshot); err != nil {
				return err
			}
		}
	}
}

// A changeLog writes what differs from one snapshot to the next.
type changeLog struct {
	printer *report.Printer
	last    diff.Snapshot
	said    map[diff.Key]string
}

func (l *changeLog) write(s diff.Snapshot) error {
	before := l.last
	l.last = s
	switch {
	case before.Status == nil && s.Stale != nil:
		return s.Stale // a script should hear of a wrong address, not wait on it
	case before.Status == nil:
		before.Status = &diff.Plan{}
	case before.Stale == nil && s.Stale != nil:
		l.printer.Say(time.Now().Format(time.TimeOnly) + "  stale: " + s.Stale.Error())
	case before.Stale != nil && s.Stale == nil:
		l.printer.Say(time.Now().Format(time.TimeOnly) + "  Nomad answers again")
	}
	l.printer.Problems(unheard(s.Status.Errors, before.Status.Errors), unheard(s.Status.Warnings, before.Status.Warnings))

	jobs := make(map[diff.Key]*diff.Job, len(s.Status.Jobs))
	for _, j := range s.Status.Jobs {
		jobs[j.Key] = j
	}
	for _, key := range s.Changed {
		j := jobs[key]
		if j == nil {
			j = &diff.Job{Key: key, Action: diff.None, Health: diff.Absent, Sync: diff.Untracked}
		}
		if err := l.job(j); err != nil {
			return err
		}
	}
	return nil
}

func unheard(problems, heard []diff.Problem) []diff.Problem {
	return slices.DeleteFunc(slices.Clone(problems), func(p diff.Problem) bool { return slices.Contains(heard, p) })
}

func (l *changeLog) job(j *diff.Job) error {
	line := stateOf(j)
	if l.said[j.Key] == line {
		return nil
	}
	if l.said[j.Key] = line; j.Index == 0 && j.Spec == nil {
		delete(l.said, j.Key)
	}
	if l.printer.Format == report.JSON {
		return report.WriteJSON(l.printer.Out, struct {
			Time time.Time `json:"time"`
			*diff.Job
		}{time.Now(), j}, "")
	}
	_, err := fmt.Fprintf(l.printer.Out, "%s  %s  %s\n", time.Now().Format(time.TimeOnly), printable.Line(j.String()), printable.Line(line))
	return err
}

func stateOf(j *diff.Job) string {
	parts := []string{report.Spoken(j.Health)}
	if j.Sync != diff.Untracked {
		parts = append(parts, string(j.Sync))
	}
	if j.Index > 0 {
		parts = append(parts, fmt.Sprint("version ", j.Version))
	}
	if j.Progress.Desired > 0 {
		parts = append(parts, fmt.Sprintf("%d/%d ready", j.Progress.Ready, j.Progress.Desired))
	}
	line := strings.Join(parts, ", ")
	if j.Cause != "" {
		line += ": " + j.Cause
	}
	for _, v := range j.Verifications {
		if v.State != diff.VerificationPlanned {
			line += "; verify " + v.Name + ": " + v.Summary
		}
	}
	return line
}
