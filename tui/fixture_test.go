package tui

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aymanbagabas/go-udiff"
	tea "github.com/charmbracelet/bubbletea"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/spec"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func golden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name+".txt")
	if *update {
		if err := os.WriteFile(path, []byte(got+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if d := udiff.Unified(path, "drawn", string(want), got+"\n"); d != "" {
		t.Errorf("the screen differs; if it is right, run go test ./tui -update\n%s", d)
	}
}

var noon = time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)

func ago(seconds int) time.Time { return noon.Add(-time.Duration(seconds) * time.Second) }

// A screen is the monitor without a terminal or a cluster. The test delivers
// what its commands would.
type screen struct {
	*model
	// last is the command of the last key.
	last tea.Cmd
}

func newScreen(s size, color bool) *screen {
	e := &env{theme: newTheme(color), now: func() time.Time { return noon }}
	m := newModel(context.Background(), e, "https://nomad.example.com:4646", newOverview(e, false))
	m.Update(tea.WindowSizeMsg{Width: s.width, Height: s.height})
	return &screen{model: m}
}

func (s *screen) gets(msgs ...tea.Msg) *screen {
	for _, msg := range msgs {
		s.Update(msg)
		s.View()
	}
	return s
}

var namedKeys = map[string]tea.KeyType{"enter": tea.KeyEnter, "esc": tea.KeyEsc, "tab": tea.KeyTab, "space": tea.KeySpace, "right": tea.KeyRight}

func (s *screen) types(keys ...string) *screen {
	for _, key := range keys {
		msg := tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(key)}
		if named, ok := namedKeys[key]; ok {
			msg = tea.KeyMsg{Type: named}
		}
		_, s.last = s.Update(msg)
		s.View()
	}
	return s
}

// opens selects a job, opens it and delivers its detail.
func (s *screen) opens(d *diff.Detail) *screen {
	s.types("/", d.Job.ID, "enter", "enter")
	return s.gets(inspected{to: s.top(), detail: d})
}

func (s *screen) proposes(p proposal) *screen {
	return s.gets(proposed{to: s.top().(*confirmation), proposal: p})
}

func (s *screen) shows(t *testing.T, text string) {
	t.Helper()
	if !strings.Contains(s.View(), text) {
		t.Fatalf("the screen lacks %q:\n%s", text, s.View())
	}
}

func job(id, kind string, health diff.Health, p diff.Progress, edits ...func(*diff.Job)) *diff.Job {
	j := &diff.Job{
		Key: diff.Key{Namespace: "default", ID: id}, File: "jobs/" + id + ".nomad.hcl", Type: kind, Health: health, Progress: p,
		Action: diff.None, Sync: diff.Synced, Version: 4, Index: 100, Commit: "3f9a2c1d5e", Spec: &spec.Spec{},
	}
	for _, edit := range edits {
		edit(j)
	}
	return j
}

const crash = "its deployment failed on unhealthy allocations, with 1 of 3 healthy: task app on node-2 exited with code 42"

var (
	web = job("web", "service", diff.AwaitingPromotion, diff.Progress{Desired: 6, Ready: 2, Old: 6, Canaries: 2}, func(j *diff.Job) {
		j.Cause, j.Deployment = "2 canaries are healthy and await promotion", "7c1e0b52-aaaa"
		j.Waits = []string{"a promotion"}
	})
	billing = job("billing", "service", diff.Failed, diff.Progress{Desired: 3, Ready: 1, Failed: 1, Old: 1}, func(j *diff.Job) {
		j.Cause, j.Deployment = crash, "e40d77a1-bbbb"
	})
	agent = job("log-agent", "system", diff.Degraded, diff.Progress{Desired: 8, Ready: 6}, func(j *diff.Job) {
		j.Cause, j.Missing, j.Action, j.Reason = "2 nodes lack an allocation", []string{"node-7", "東京-8"}, diff.Heal, "2 nodes lack an allocation"
	})
)

func shop() diff.Snapshot {
	return snapshotOf(billing,
		job("cache", "service", diff.Healthy, diff.Progress{Desired: 2, Ready: 2}, func(j *diff.Job) {
			j.Sync, j.Suspended = diff.Suspended, &diff.Suspension{By: "oncall@ops", Reason: "memory leak"}
		}),
		job("checkout", "service", diff.Rolling, diff.Progress{Desired: 10, Ready: 4, Starting: 2, Old: 4}, func(j *diff.Job) {
			j.Sync, j.Action, j.Reason, j.Waits = diff.Changed, diff.Update, "the spec changed", []string{"the gate: version 4 is still rolling out"}
		}),
		job("db", "service", diff.Healthy, diff.Progress{Desired: 1, Ready: 1}),
		agent,
		job("mailer", "service", diff.Paused, diff.Progress{Desired: 4, Ready: 1, Old: 3}, func(j *diff.Job) { j.Lease = "ci@runner (apply)" }),
		job("migrate", "batch", diff.Complete, diff.Progress{Desired: 1, Ready: 1}),
		job("search", "service", diff.Absent, diff.Progress{}, func(j *diff.Job) { j.Sync, j.Action, j.Index, j.Commit = diff.New, diff.Create, 0, "" }),
		web,
		job("注文サービス", "service", diff.Healthy, diff.Progress{Desired: 2, Ready: 2}),
	)
}

func snapshotOf(jobs ...*diff.Job) diff.Snapshot {
	return diff.Snapshot{Status: &diff.Plan{Project: "shop", Target: "prod", Commit: "3f9a2c1d5e", Jobs: jobs, Source: diff.Source{Project: &spec.Project{}}}}
}

func allocations(version uint64, role diff.Role, firstNode, n int) (list []diff.Allocation) {
	for i := firstNode; i < firstNode+n; i++ {
		a := diff.Allocation{
			ID: fmt.Sprintf("%08x-0000", uint32(i*7+int(version))*2654435761), Node: fmt.Sprint("node-", i),
			Version: version, Role: role, Created: ago(40 + 7200*(4-int(version))), Tasks: []string{"app"},
		}
		if role == diff.RoleFailed {
			a.Trouble = "task app exited with code 42"
		}
		list = append(list, a)
	}
	return list
}

func detailOf(j *diff.Job, groups ...diff.Group) *diff.Detail {
	return &diff.Detail{
		Job: j, Groups: groups,
		Versions: []diff.RunningVersion{{Number: 3, Commit: "81be07a99", Stable: true}, {Number: 4, Commit: j.Commit, Live: true}},
		Timeline: []diff.Moment{
			{Time: ago(3 * 86400), Message: "version 3 submitted"},
			{Time: ago(42), Message: "version 4 submitted"},
			{Time: ago(40), Allocation: "cc623a9b-0000", Message: "placed on node-1"},
			{Time: ago(38), Allocation: "cc623a9b-0000", Message: "task app exited with code 42", Trouble: true},
			{Time: ago(21), Allocation: "cc623a9b-0000", Message: "task app started"},
		},
	}
}

func webDetail() *diff.Detail {
	return detailOf(web, diff.Group{Name: "app", Progress: web.Progress, Allocations: append(allocations(3, diff.RoleOld, 1, 6), allocations(4, diff.RoleCanary, 1, 2)...)})
}

func billingDetail() *diff.Detail {
	return detailOf(billing,
		diff.Group{
			Name: "api", Progress: diff.Progress{Desired: 2, Failed: 1, Starting: 1, Old: 1}, Deadline: ago(-312),
			Allocations: append(append(allocations(3, diff.RoleOld, 1, 1), allocations(4, diff.RoleFailed, 2, 1)...), allocations(4, diff.RoleStarting, 3, 1)...),
		},
		diff.Group{
			Name: "worker", Progress: diff.Progress{Desired: 1, Ready: 1, Old: 1},
			Allocations: append(allocations(3, diff.RoleStopping, 4, 1), allocations(4, diff.RoleHealthy, 5, 1)...),
		})
}

func agentDetail() *diff.Detail {
	d := detailOf(agent, diff.Group{Name: "agent", Progress: agent.Progress, Allocations: allocations(4, diff.RoleHealthy, 1, 6)})
	d.Versions = d.Versions[1:]
	return d
}

func backupDetail() *diff.Detail {
	const cause = "task dump on node-1 exited with code 1"
	run := func(age int, health diff.Health, cause string) diff.Run {
		return diff.Run{ID: fmt.Sprint("backup/periodic-", ago(age).Unix()), Launched: ago(age), Health: health, Cause: cause}
	}
	runs := []diff.Run{run(12, diff.Failed, cause), run(3612, diff.Stopped, ""), run(7212, diff.Complete, "")}
	backup := job("backup", "periodic", diff.Failing, diff.Progress{}, func(j *diff.Job) {
		j.Cause, j.Runs = "its last run failed: "+cause, &diff.Runs{Last: &runs[0], LastSuccess: runs[2].Launched, Next: ago(12 - 3600), Ended: 3}
	})
	return &diff.Detail{Job: backup, Runs: runs}
}
