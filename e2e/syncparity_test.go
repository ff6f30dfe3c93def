package e2e

import (
	"fmt"
	"maps"
	"testing"

	"github.com/jobctl/jobctl/internal/lab"
)

// A scenario is a project that was applied, and a change to it.
type scenario struct {
	settings string
	before   []lab.Job
	// change edits the working tree or the cluster.
	change func(*project)
	// want describes each job afterwards, as endState does.
	want map[string]string
}

func scenarios() map[string]scenario {
	web, old, db := lab.Job{ID: "web"}, lab.Job{ID: "old", Count: lab.Zero}, lab.Job{ID: "db", Update: lab.Update{AutoRevert: true}}
	canary := lab.Job{ID: "web", Update: lab.Update{Canary: 1}}
	idle := func(id string) lab.Job { return lab.Job{ID: id, Count: lab.Zero} }
	const oldStays = "v1 at version 0, healthy removed"
	return map[string]scenario{
		"a new job, a change, a batch job and a removed job": {
			before: []lab.Job{web, old},
			change: func(p *project) {
				p.repo.WriteJob(web.At("v2"), idle("new"), lab.Job{ID: "migrate", Type: "batch"})
				p.repo.Remove("old.nomad.hcl")
			},
			want: map[string]string{
				"web": "v2 at version 1, healthy synced", "new": "v1 at version 0, healthy synced",
				"migrate": "v1 at version 0, complete synced", "old": "stopped",
			},
		},
		"a failed spec at the start of a chain, and a removed job": {
			settings: `rollout "api" { depends_on = ["db"] }` + "\n" + `rollout "front" { depends_on = ["api"] }`,
			before:   []lab.Job{db, idle("api"), idle("front"), idle("other"), old},
			change: func(p *project) {
				p.repo.WriteJob(db.At("bad").Crashing(), idle("api").At("v2"), idle("front").At("v2"), idle("other").At("v2"))
				p.repo.Remove("old.nomad.hcl")
			},
			want: map[string]string{
				"db": "v1 at version 2, healthy held", "api": "v1 at version 0, healthy changed", "front": "v1 at version 0, healthy changed",
				"other": "v2 at version 1, healthy synced", "old": oldStays,
			},
		},
		"a held spec and a removed job": {
			before: []lab.Job{web, old},
			change: func(p *project) {
				p.apply(web.At("v2")).Want(exitDone)
				p.run("rollback", "web").Want(exitDone)
				p.repo.Remove("old.nomad.hcl")
			},
			want: map[string]string{"web": "v1 at version 2, healthy held", "old": oldStays},
		},
		"drift, corrected and reported, and a removed job": {
			settings: `rollout "reported" { drift = "report" }`,
			before:   []lab.Job{idle("corrected"), idle("reported"), old},
			change: func(p *project) {
				p.cluster.Register(p.t, idle("corrected").At("by-hand"))
				p.cluster.Register(p.t, idle("reported").At("by-hand"))
				p.repo.Remove("old.nomad.hcl")
			},
			want: map[string]string{
				"corrected": "v1 at version 2, healthy synced", "reported": "by-hand at version 1, healthy drifted", "old": "stopped",
			},
		},
		"an unpromoted canary and a removed job": {
			before: []lab.Job{canary, old},
			change: func(p *project) {
				p.repo.WriteJob(canary.At("v2"))
				p.repo.Remove("old.nomad.hcl")
			},
			want: map[string]string{"web": "v2 at version 1, awaiting_promotion synced", "old": oldStays},
		},
		"a broken file and a removed job": {
			before: []lab.Job{idle("broken"), idle("other"), old},
			change: func(p *project) {
				p.repo.Write("broken.nomad.hcl", idle("broken").At("v2").HCL()+"}")
				p.repo.WriteJob(idle("other").At("v2"))
				p.repo.Remove("old.nomad.hcl")
			},
			want: map[string]string{"broken": "v1 at version 0, healthy untracked", "other": "v2 at version 1, healthy synced", "old": oldStays},
		},
	}
}

func TestApplyAndSyncEndAlike(t *testing.T) {
	t.Parallel()
	runners := map[string]func(*project, func() error){
		"apply": func(p *project, _ func() error) { p.push("--prune") },
		"sync": func(p *project, ended func() error) {
			d := p.sync("--prune")
			lab.Until(p.t, ended)
			for _, job := range d.status().Jobs {
				if job.Sync != "removed" && job.Sync != "untracked" {
					d.waitIdle(job.ID, `^\w+ \w+ \w`)
				}
			}
			p.staysUntouched(func() { lab.Must(p.t, ended()) })
			d.stop()
		},
	}
	for name, s := range scenarios() {
		for command, run := range runners {
			t.Run(name+"/"+command, func(t *testing.T) {
				t.Parallel()
				p := newProject(t, lab.Latest)
				p.settings(s.settings)
				p.apply(s.before...).Want(exitDone)
				s.change(p)
				ended := func() error {
					if got := endState(p); !maps.Equal(got, s.want) {
						return fmt.Errorf("got %q\nwant %q", got, s.want)
					}
					return nil
				}
				run(p, ended)
				lab.Must(t, ended())
			})
		}
	}
}

// endState describes each job that Nomad has: its spec and version there, and what status says of it.
func endState(p *project) map[string]string {
	p.t.Helper()
	statuses := map[string]string{}
	for _, job := range p.frame("status").Jobs {
		statuses[job.ID] = job.Health + " " + job.Sync
	}
	stubs, _, err := p.cluster.API.Jobs().List(nil)
	lab.Must(p.t, err)
	states := map[string]string{}
	for _, stub := range stubs {
		job := p.cluster.Job(p.t, stub.ID)
		states[stub.ID] = fmt.Sprintf("%s at version %d, %s", job.TaskGroups[0].Tasks[0].Env["VERSION"], *job.Version, statuses[stub.ID])
		if *job.Stop {
			states[stub.ID] = "stopped"
		}
	}
	return states
}
