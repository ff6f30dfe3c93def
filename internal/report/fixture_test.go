package report

import (
	"strings"
	"time"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/rollout"
)

var (
	night = time.Date(2026, 3, 14, 3, 4, 5, 0, time.UTC)

	web     = diff.Key{Namespace: "shop", ID: "web"}
	migrate = diff.Key{Namespace: "shop", ID: "migrate"}
	cache   = diff.Key{Namespace: "default", ID: "cache"}
	ingress = diff.Key{Namespace: "default", ID: "入口"}
)

const commit = "4f2a9c1d8e7b6a5f4e3d2c1b0a9f8e7d6c5b4a39"

func sampleChanges() []diff.Change {
	return []diff.Change{
		{Path: "group[web].count", Kind: diff.FieldEdited, Old: "2", New: "3"},
		{Path: "group[web].task[app].config.image", Kind: diff.FieldEdited, Old: "shop/web:1.4.1", New: "shop/web:1.4.2"},
		{Path: "group[web].task[app].env.DB_PASSWORD", Kind: diff.FieldEdited, Old: "(redacted)", New: "(redacted)", Redacted: true},
		{Path: "group[web].task[app].env.DEBUG", Kind: diff.FieldRemoved, Old: "1"},
		{Path: "group[web].task[app].template[local/app.conf].data", Kind: diff.FieldEdited, Unified: "@@ -1,2 +1,2 @@\n listen 80\n-\tworkers 2\n+\tworkers 4\n"},
		{Path: "priority", Kind: diff.FieldAdded, New: "70"},
	}
}

func samplePlan() *diff.Plan {
	return &diff.Plan{
		Project: "shop", Target: "prod", Commit: commit,
		Errors:   []diff.Problem{{File: "jobs/api.nomad.hcl", Line: 7, Message: `unknown argument "cont"; did you mean "count"?`, Excerpt: "cont = 2\n^^^^"}},
		Warnings: []diff.Problem{{Message: "the token may not list nodes"}},
		Jobs: []*diff.Job{
			{Key: cache, File: "jobs/cache.nomad.hcl", Type: "service", Action: diff.None, Health: diff.Healthy, Sync: diff.Synced,
				Version: 3, Index: 40, Commit: commit, Progress: diff.Progress{Desired: 1, Ready: 1}},
			{Key: ingress, File: "jobs/ingress.nomad.hcl", Type: "system", Action: diff.Heal, Reason: "2 of 3 nodes run it",
				Health: diff.Degraded, Cause: "2 of 3 nodes run it", Sync: diff.Synced, Missing: []string{"edge-2"},
				Version: 12, Index: 41, Progress: diff.Progress{Desired: 3, Ready: 2}},
			{Key: migrate, File: "jobs/migrate.nomad.hcl", Type: "batch", Action: diff.Create, Reason: "new in Git",
				Health: diff.Absent, Sync: diff.New, Estimate: &diff.Estimate{Create: 1},
				Changes:   []diff.Change{{Path: "group[run].task[sql].template[up.sql].data", Kind: diff.FieldAdded, Unified: "@@ -0,0 +1,12 @@\n" + strings.Repeat("+select 1;\n", 12)}},
				Placement: []string{`group "run": memory is exhausted on 3 nodes`}},
			{Key: diff.Key{Namespace: "shop", ID: "old"}, File: "jobs/old.nomad.hcl", Type: "service", Action: diff.Prune, Reason: "its file was removed from Git",
				Health: diff.Healthy, Sync: diff.Removed, Index: 9, Progress: diff.Progress{Desired: 1, Ready: 1}},
			{Key: diff.Key{Namespace: "shop", ID: "search"}, File: "jobs/search.nomad.hcl", Type: "service", Action: diff.Hold, Reason: "it is suspended",
				Health: diff.Healthy, Sync: diff.Suspended, Version: 1, Index: 10, Progress: diff.Progress{Desired: 8, Ready: 8},
				Suspended: &diff.Suspension{By: "ops@bastion", Reason: "scaled for the sale", Since: night}},
			{Key: web, File: "jobs/web.nomad.hcl", Type: "service", Action: diff.Update, Reason: "Git changed", Changes: sampleChanges(),
				Health: diff.AwaitingPromotion, Cause: "1 canary is healthy", Sync: diff.Changed, Version: 7, Index: 77, Commit: commit,
				Progress: diff.Progress{Desired: 2, Ready: 1, Old: 2, Canaries: 1}, Duration: 90 * time.Minute,
				Estimate: &diff.Estimate{Create: 1, Replace: 2, Canaries: 1},
				Waits:    []string{"for version 7 to be promoted", "for shop/migrate to complete"}, Warnings: []string{"stagger is not kept"}},
		},
	}
}

func sampleHistory() *diff.History {
	return &diff.History{Key: web, Versions: []diff.Version{
		{Version: 2, Time: night, Outcome: diff.EndedWell, Live: true, Stable: true, Note: "back to the spec of version 0", Changes: sampleChanges()[:1]},
		{Version: 1, Time: night.Add(-time.Minute), Commit: commit, Outcome: diff.EndedFailed, Note: "Failed due to unhealthy allocations", Changes: sampleChanges()[1:2]},
		{Version: 0, Time: night.Add(-time.Hour), Stable: true},
	}}
}

func samplePreviews() []*rollout.Preview {
	return []*rollout.Preview{
		{Key: web, Diagnosis: "its deployment failed with 2 of 3 running", Steps: []string{"reschedule the failed allocation", "start a new deployment"}, Warnings: []string{"one node is down"}},
		{Key: cache, Diagnosis: "healthy", Outcome: rollout.Unchanged, Reason: "nothing to do; --replace replaces every allocation"},
	}
}

// sampleRun plays a run to the printer.
func sampleRun(p *Printer) error {
	p.Expect([]diff.Key{web, migrate})
	for i, e := range []rollout.Event{
		{Key: cache, Kind: rollout.Finished, Outcome: rollout.Unchanged},
		{Key: web, Kind: rollout.Waiting, Message: "waiting for shop/migrate"},
		{Key: migrate, Kind: rollout.Submitted, Message: "submitted version 0"},
		{Key: migrate, Kind: rollout.Warning, Message: "one node is down"},
		{Key: migrate, Kind: rollout.Trouble, Message: `task "run" exited with code 42`, Details: []string{"stderr:", "fatal: no database\n::error::forged"}},
		{Key: migrate, Kind: rollout.Finished, Outcome: rollout.Failed, Message: "the run failed"},
	} {
		e.Time = night.Add(time.Duration(i) * time.Second)
		p.Event(e)
	}
	return p.Results(Run{Command: "apply", Plan: samplePlan(), Results: []rollout.Result{
		{Key: cache, Outcome: rollout.Unchanged},
		{Key: migrate, Outcome: rollout.Failed, Reason: "the run failed", Duration: 4200 * time.Millisecond},
		{Key: web, Outcome: rollout.Blocked, Reason: "it depends on shop/migrate, which failed", Duration: 65 * time.Second},
	}})
}
