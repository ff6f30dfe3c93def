package main

import (
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

const clients = 2

// The jobs that have a part of their own in some event.
const (
	// removableJob is the only one that ever leaves Git on purpose.
	removableJob = "temp"
	// siteJob has an ID that depends on a variable.
	siteJob     = "cache-eu"
	verifiedJob = "checkout"
	testJob     = "smoke"
	systemJob   = "agent"
)

// A flaw keeps a release from working. It is the ending of a flag file, which is named for the tag.
type flaw string

const (
	sound         flaw = ""
	crashes       flaw = "crashes"
	neverStarts   flaw = "never-starts"
	workerCrashes flaw = "worker-crashes"
	failsCheck    flaw = "fails-check"
)

// runs reports whether all the tasks of such a release stay up.
func (f flaw) runs() bool { return f == sound || f == failsCheck }

// tagMark stands where the jobspec has the variable for the tag.
const tagMark = "@TAG@"

// A shape is a job apart from its releases. Each target has it.
type shape struct {
	lab.Job
	flaws    []flaw
	instance bool
}

// flagsDir holds the files that steer the tasks.
type flagsDir string

func (d flagsDir) path(tag string, f flaw) string { return filepath.Join(string(d), tag+"."+string(f)) }

// drawShapes returns one job of each kind, with details that depend on the seed.
func drawShapes(random *rand.Rand, flags flagsDir, basic bool) []shape {
	coin := func() bool { return random.IntN(2) == 0 }
	seconds := func(least, most int) time.Duration { return between(random, least, most).Truncate(time.Second) }
	setup := lab.Task{Name: "setup", Kind: lab.Prestart, RunWhile: flags.path(tagMark, neverStarts)}
	slowToStop := lab.Task{Name: "drain", Linger: seconds(6, 9)}
	sidecar := lab.Task{Name: "proxy", Kind: pick(random, []lab.TaskKind{lab.PrestartSidecar, lab.PoststartSidecar})}
	check := lab.Check{Name: "ready", FailWhile: flags.path(tagMark, failsCheck)}

	web := lab.Job{ID: "web", Checks: []lab.Check{check}, Update: lab.Update{AutoRevert: coin()}}.Realistic()
	web.Tasks[0] = setup
	front := lab.Update{Canary: 1, AutoPromote: coin(), MinHealthy: minHealthy, HealthyDeadline: healthyDeadline}
	shapes := []shape{
		{Job: web, flaws: []flaw{neverStarts, failsCheck, crashes}},
		{Job: lab.Job{ID: "api", Count: 2, Linger: seconds(1, 3), Restarts: random.IntN(2), Update: lab.Update{AutoRevert: coin()}}},
		{Job: lab.Job{ID: "edge", Update: lab.Update{Canary: 1, AutoPromote: coin(), AutoRevert: coin()}}.With(slowToStop)},
		{Job: lab.Job{ID: "queue", Update: lab.Update{MaxParallel: lab.Zero}}.With(setup), flaws: []flaw{neverStarts, crashes}},
		{Job: lab.Job{ID: "shop", Linger: seconds(0, 2), Groups: []lab.Group{
			{Name: "front", Update: &front},
			{Name: "worker", CrashWhile: flags.path(tagMark, workerCrashes)},
		}}, flaws: []flaw{workerCrashes, crashes}},
		{Job: lab.Job{ID: systemJob, Type: api.JobTypeSystem, Linger: seconds(0, 2)}},
		{Job: lab.Job{ID: "migrate", Type: api.JobTypeBatch, RunFor: seconds(2, 4)}},
		{Job: lab.Job{ID: "report", Type: api.JobTypeBatch, Cron: "*/2 * * * *", ProhibitOverlap: true, RunFor: time.Second}},
		{Job: lab.Job{ID: removableJob}.With(sidecar)},
		{Job: lab.Job{ID: siteJob, Count: lab.Zero}},
	}
	if !basic {
		instance := lab.Job{Linger: seconds(0, 2), Update: lab.Update{AutoRevert: coin()}}
		for _, id := range []string{"mail", "search"} {
			instance.ID = id
			shapes = append(shapes, shape{Job: instance, instance: true})
		}
		shapes = append(shapes,
			shape{Job: lab.Job{ID: verifiedJob, Update: lab.Update{Canary: random.IntN(2)}}},
			shape{Job: lab.Job{ID: testJob, Type: api.JobTypeBatch, Parameterized: true}})
	}
	for i := range shapes {
		shapes[i].complete(flags)
	}
	return shapes
}

const (
	// minHealthy leaves a busy client the time to hear of a crash.
	minHealthy      = 3 * time.Second
	healthyDeadline = 15 * time.Second
)

// complete adds what all jobs have: a tag, secrets, and a way to crash.
func (s *shape) complete(flags flagsDir) {
	s.Version, s.Env, s.Prelude = tagMark, secretEnv, logSecrets
	s.StartFailsWhile = flags.path(tagMark, crashes)
	s.RescheduleSoon = true
	s.Update.MinHealthy, s.Update.HealthyDeadline = minHealthy, healthyDeadline
	if s.flaws == nil {
		s.flaws = []flaw{crashes}
	}
}

func (s shape) file() string {
	if s.instance {
		return "jobs/" + s.ID + ".instance.hcl"
	}
	return "jobs/" + s.ID + ".nomad.hcl"
}

// files returns the job's own file, and the template of an instance.
func (s shape) files() tree {
	if !s.instance {
		return tree{s.file(): s.jobspec()}
	}
	template := s
	template.ID = "service"
	return tree{s.file(): "source = \"../templates/service.nomad.hcl\"\n", "templates/service.nomad.hcl": template.jobspec()}
}

func (s shape) jobspec() string {
	text := "variable \"tag\" {}\n\n" + strings.ReplaceAll(s.HCL(), tagMark, "${var.tag}")
	if s.ID == siteJob {
		text = "variable \"site\" { default = \"eu\" }\n" + strings.Replace(text, `job "cache-eu" {`, "job \"cache\" {\n  id = \"cache-${var.site}\"", 1)
	}
	return text
}

// isParent reports whether only the job's children have tasks.
func (s shape) isParent() bool { return s.Cron != "" || s.Parameterized }

func (s shape) isBatch() bool { return s.Type == api.JobTypeBatch && !s.isParent() }

// keepsRunning reports whether it is a service or a system job.
func (s shape) keepsRunning() bool { return s.ID != "" && s.Type != api.JobTypeBatch }

// A need is how many processes of a task make a job whole.
type need struct {
	group, task string
	count       int
	canaries    int
}

// needs lists the tasks that have to keep running, on a cluster with that many nodes.
func (s shape) needs(nodes int) (needs []need) {
	if !s.keepsRunning() {
		return nil
	}
	for _, g := range s.API().TaskGroups {
		n := need{group: *g.Name, count: *g.Count, canaries: s.Update.Canary}
		if s.Type == api.JobTypeSystem {
			n.count = nodes
		}
		if g.Update != nil {
			n.canaries = *g.Update.Canary
		}
		for _, t := range g.Tasks {
			if t.Lifecycle == nil || t.Lifecycle.Sidecar {
				n.task = t.Name
				needs = append(needs, n)
			}
		}
	}
	return slices.DeleteFunc(needs, func(n need) bool { return n.count == 0 })
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

// between returns a time of least to most seconds.
func between(random *rand.Rand, least, most int) time.Duration {
	return time.Duration(least*1000+random.IntN((most-least)*1000+1)) * time.Millisecond
}
