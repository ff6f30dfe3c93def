package main

import (
	"encoding/base64"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/jobctl/jobctl/internal/lab"
)

const (
	service = "prod/api" // two allocations of one task
	migrate = "prod/migrate"
	temp    = "prod/" + removableJob
	// still ends a process or a run that has not ended.
	still = 1000
)

func second(n float64) time.Time {
	return time.Unix(1e9, 0).Add(time.Duration(n * float64(time.Second)))
}

// A story builds a history, with times in seconds.
type story struct{ *history }

func newStory() story {
	s := story{newHistory()}
	for _, shape := range drawShapes(rand.New(rand.NewPCG(1, 0)), "flags", false) {
		s.shapes[shape.ID] = shape
	}
	return s
}

func (s story) release(job, tag string, f flaw, live float64) {
	if _, known := s.releases[tag]; !known {
		s.releases[tag] = release{job, tag, f, second(live)}
	}
	s.versions = append(s.versions, version{job: job, tag: tag, submitted: second(live)})
}

func (s story) process(job, tag, alloc string, from, to float64) {
	p := lab.Process{Version: tag, Group: "main", Task: lab.MainTask, AllocID: alloc, Node: "client1", Started: second(from), LastSeen: second(to)}
	if to != still {
		p.Ended = second(to + 0.2)
	}
	s.processes = append(s.processes, process{p, job})
}

func (s story) run(from float64, wants map[string]string, args ...string) *run {
	r := &run{span: span{second(from), second(from + 10)}, target: "prod", args: args, wants: wants}
	s.runs = append(s.runs, r)
	return r
}

func (s story) apply(from float64, job, tag string) *run {
	return s.run(from, map[string]string{job: tag}, "apply")
}

func (s story) ends(r *run, id, outcome string, when float64) {
	s.events = append(s.events, event{Time: second(when), Namespace: "prod", ID: id, Kind: "finished", Outcome: outcome, run: r})
}

func (s story) warns(id string, when float64) {
	e := event{Time: second(when), Namespace: "prod", ID: id, Kind: "warning", Message: "so three versions may run", run: s.run(0, nil, "sync")}
	s.events = append(s.events, e)
}

func (s story) sends(r *run, method, job, tag string, when float64) {
	s.writes = append(s.writes, write{time: second(when), run: r, method: method, job: job, tag: tag})
}

func (s story) suffers(kind faultKind, job, alloc string, when float64) {
	s.faults = append(s.faults, fault{span: at(second(when)), kind: kind, job: job, alloc: alloc})
}

func (s story) fails(job, tag, why string, when float64) {
	s.failures = append(s.failures, failure{job, tag, why, second(when)})
}

// Each case is a breach. Each of its excuses, added alone, makes it none.
var cases = []struct {
	name    string
	promise int
	breach  func(story)
	excuses map[string]func(story)
}{
	{
		"three versions", 1,
		func(s story) {
			s.process(service, "v1", "a", 0, still)
			s.process(service, "v2", "b", 10, still)
			s.process(service, "v3", "c", 100, still)
			s.warns("api", 5)
			s.warns("web", 99)
		},
		map[string]func(story){
			"a warning": func(s story) { s.warns("api", 99) },
			"the first may have ended": func(s story) {
				s.processes[0].LastSeen, s.processes[0].Ended = second(99.9), second(100.1)
				s.suffers(taskKilled, service, "a", 99)
			},
		},
	},
	{
		"a healthy allocation is replaced", 2,
		func(s story) {
			s.release(service, "v1", sound, 0)
			s.process(service, "v1", "a", 1, 100)
			s.suffers(taskKilled, service, "other", 99)
			s.suffers(serverRestarted, "", "", 99)
			s.suffers(jobEdited, service, "", 99)
			s.nodesDown["client2"] = []span{{second(90), second(99)}}
		},
		map[string]func(story){
			"its client restarted": func(s story) { s.suffers(snapshotRestored, "", "", 99) },
			"a new release":        func(s story) { s.release(service, "v2", sound, 95) },
			"it was killed":        func(s story) { s.suffers(taskKilled, service, "a", 100) },
			"a scale by hand": func(s story) {
				s.versions = append(s.versions, version{job: service, tag: "v1", count: 1, submitted: second(99)})
			},
			"its node was down": func(s story) { s.nodesDown["client1"] = []span{{second(90), second(99)}} },
			"a failed canary's": func(s story) { s.fails(service, "v1", "", 101) },
		},
	},
	{
		"an old pipeline undoes a release", 2,
		func(s story) {
			s.release(service, "v1", sound, 0)
			s.sends(s.apply(9, service, "v2"), http.MethodPut, service, "v2", 9.9)
			s.release(service, "v2", sound, 10)
			s.sends(s.apply(20, service, "v1"), http.MethodPut, service, "v1", 21)
		},
		map[string]func(story){"a restore": func(s story) { s.suffers(snapshotRestored, "", "", 15) }},
	},
	{
		"success with half the count", 3,
		func(s story) {
			s.release(service, "v1", sound, 0)
			s.process(service, "v1", "a", 1, still)
			s.process(service, "v1", "b", 1, 20)
			s.suffers(taskKilled, service, "b", 20)
			s.process(service, "v1", "late", 40, still)
			s.ends(s.apply(30, service, "v1"), "api", "unchanged", 31)
		},
		map[string]func(story){
			"Nomad had not heard": func(s story) { s.reported["b/app"] = []span{{second(1), second(32)}} },
			"a replacement ran":   func(s story) { s.process(service, "v1", "c", 30.5, still) },
		},
	},
	{
		"exit 0 with no word of a job that is down", 3,
		func(s story) {
			s.release(temp, "v1", sound, 0)
			s.apply(30, temp, "v1").covers = []string{temp}
		},
		map[string]func(story){"the run was killed": func(s story) { s.runs[0].code = -1 }},
	},
	{
		"success of a release that cannot run", 3,
		func(s story) {
			s.release(temp, "v1", crashes, 0)
			s.process(temp, "v1", "a", 1, 1)
			s.ends(s.run(0, nil, "sync"), removableJob, "succeeded", 2)
		},
		map[string]func(story){"it is about the next": func(s story) {
			s.release(temp, "v2", sound, 1)
			s.process(temp, "v2", "b", 1.5, still)
			s.process(temp, "v2", "b", 1.5, still)
			s.processes[2].Task = "proxy"
		}},
	},
	{
		"success of a batch job that was cut short", 3,
		func(s story) {
			s.release(migrate, "v1", sound, 0)
			s.process(migrate, "v1", "a", 1, 1.5)
			s.ends(s.apply(0, migrate, "v1"), "migrate", "succeeded", 20)
		},
		map[string]func(story){"a second run finished": func(s story) { s.process(migrate, "v1", "b", 5, 10) }},
	},
	{
		"a sound release is left held", 4,
		func(s story) {
			s.release(service, "v1", sound, 0)
			s.process(service, "v1", "a", 1, still)
			s.suffers(killedAtWrite, "", "", 1)
			r := s.apply(50, service, "v1")
			r.calm = true
			s.ends(r, "api", "failed", 51)
		},
		map[string]func(story){
			"Nomad failed it":       func(s story) { s.fails(service, "v1", "", 10) },
			"its task started late": func(s story) { s.processes[0].Started = second(13) },
			"a person aborted it":   func(s story) { s.run(5, nil, "abort", "api") },
		},
	},
	{
		"apply waits in vain", 4,
		func(s story) {
			s.release(service, "v1", sound, 0)
			s.suffers(taskKilled, service, "a", 1)
			s.process("prod/report/periodic-1", "v0", "b", 120, 121)
			r := s.apply(50, service, "v1")
			r.calm = true
			s.ends(r, "api", "blocked", 50+calmTimeout.Seconds())
		},
		map[string]func(story){"tasks were still starting": func(s story) { s.process(service, "v1", "c", 120, still) }},
	},
	{
		"a pipeline stops a job of its commit", 5,
		func(s story) { s.sends(s.apply(0, temp, "v1"), http.MethodDelete, temp, "", 1) },
		map[string]func(story){"the commit removed it": func(s story) { delete(s.runs[0].wants, temp) }},
	},
	{
		"a daemon stops a job that came back long ago", 5,
		func(s story) {
			s.removals[temp] = []span{{second(0), second(10)}}
			s.sends(s.run(0, nil, "sync"), http.MethodDelete, temp, "", 100)
		},
		map[string]func(story){"it is still out": func(s story) { s.removals[temp][0].to = never }},
	},
	{"an object is deleted", 5, func(s story) { s.sends(s.apply(0, service, "v1"), http.MethodDelete, "", "", 1) }, nil},
	{
		"a failed release comes back", 6,
		func(s story) {
			s.release(service, "v1", sound, 0)
			s.release(service, "v2", crashes, 10)
			s.fails(service, "v2", "Failed due to unhealthy allocations", 12)
			s.release(service, "v1", sound, 12)
			s.sends(s.run(0, nil, "sync"), http.MethodPut, service, "v2", 20)
		},
		map[string]func(story){
			"it was forced":          func(s story) { s.run(19, nil, "force", "api") },
			"it was only superseded": func(s story) { s.failures[0].why = "Deployment marked as failed" },
		},
	},
	{
		"a finished batch job runs again", 6,
		func(s story) {
			s.process(migrate, "v1", "a", 1, 10)
			s.process(migrate, "v1", "b", 100, 110)
		},
		map[string]func(story){
			"it was forced":            func(s story) { s.run(99, nil, "force", "migrate") },
			"the first run was killed": func(s story) { s.suffers(taskKilled, migrate, "a", 10) },
		},
	},
	{
		"healing does not back off", 6,
		func(s story) {
			daemon := s.run(0, nil, "sync")
			for i := range 20 {
				s.sends(daemon, http.MethodPut, service, "", float64(i))
			}
		},
		map[string]func(story){"each write is a release": func(s story) {
			for i := range s.writes {
				s.writes[i].tag = string(rune('a' + i))
			}
		}},
	},
}

func TestEachJudgeBlamesJobctlUnlessThereIsAnotherCause(t *testing.T) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			s := newStory()
			c.breach(s)
			if found := s.breaches(); len(found) != 1 || found[0].promise != c.promise {
				t.Errorf("got %v, want one breach of promise %d", found, c.promise)
			}
			for name, excuse := range c.excuses {
				s := newStory()
				c.breach(s)
				excuse(s)
				if found := s.breaches(); len(found) > 0 {
					t.Errorf("with %q: got %v, want none", name, found)
				}
			}
		})
	}
}

func TestSecretsAreFoundInAnyText(t *testing.T) {
	const token = "0f3c-token"
	texts := slices.AppendSeq([]string{base64.StdEncoding.EncodeToString([]byte(password)), "--token " + token}, maps.Values(secretEnv))
	for _, text := range texts {
		if leak("first line\n~ value: "+text, token) == "" {
			t.Errorf("%q was not found", text)
		}
	}
	if line := leak("DB_PASSWORD (redacted)", token); line != "" {
		t.Errorf("found %q", line)
	}
}

func TestTheSeedFixesTheJobs(t *testing.T) {
	draw := func(seed uint64) (text string) {
		for _, s := range drawShapes(rand.New(rand.NewPCG(seed, 0)), "flags", false) {
			text += s.jobspec()
		}
		return text
	}
	if first, again, other := draw(1), draw(1), draw(2); first != again || first == other {
		t.Error("one seed has to give the same jobs, and another seed others")
	}
}
