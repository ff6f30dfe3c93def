package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/lab"
)

// firstRelease returns a runner of that release, where the project's own runs.
func (p *project) firstRelease() lab.Runner {
	p.t.Helper()
	old := p.jobctl
	old.Program = lab.FirstRelease(p.t)
	return old
}

func (p *project) rootPage() *api.Variable {
	p.t.Helper()
	page, _, err := p.cluster.API.Variables().Read("jobctl/records", nil)
	lab.Must(p.t, err)
	return page
}

func TestTheFirstReleaseAndThisBuildTakeTurns(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	builds := []lab.Runner{p.firstRelease(), p.jobctl}
	web, migrate := lab.Job{ID: "web"}, lab.Job{ID: "migrate", Type: api.JobTypeBatch}
	tasks, runs := p.watch("web"), p.watch("migrate")
	p.repo.WriteJob(migrate)

	for turn := range 4 {
		one, other := builds[turn%2], builds[1-turn%2]
		web = web.At(fmt.Sprint("v", turn+1))
		gone := fmt.Sprint("gone", turn)
		p.repo.CommitJob(web, lab.Job{ID: gone, Count: lab.Zero})
		one.Run("apply").Want(exitDone)
		untouched := p.untouched("web")
		other.Run("plan", "--detailed-exitcode").Want(exitDone)

		p.repo.Remove(gone + ".nomad.hcl")
		p.repo.Commit("Remove a job")
		other.Run("apply", "--prune").Want(exitDone)
		if job := p.cluster.Job(t, gone); job != nil && !*job.Stop {
			t.Errorf("turn %d: the other build's job was not pruned", turn)
		}

		one.Run("suspend", "web", "--reason", "moving house").Want(exitDone)
		other.Run("status").Want(exitDone).Says("suspended")
		other.Run("unsuspend", "web").Want(exitDone)
		untouched()
	}
	wantStarted(t, tasks, lab.Counts{"v1": 1, "v2": 1, "v3": 1, "v4": 1})
	wantStarted(t, runs, lab.Counts{"v1": 1})

	// A spec that one has rolled back is held by both.
	for i, one := range builds {
		p.repo.CommitJob(web.At(fmt.Sprint("bad", i)))
		one.Run("apply").Want(exitDone)
		one.Run("rollback", "web").Want(exitDone)
		untouched := p.untouched("web")
		builds[1-i].Run("apply").Says("held")
		untouched()
	}
}

func TestTheFirstReleaseWritesAFullPageWithNotes(t *testing.T) {
	t.Parallel()
	p := projectOn(t, lab.SharedWith(t, lab.Options{}))
	old := p.firstRelease()
	commitAll := func(version string) {
		for i := range 75 {
			p.repo.WriteJob(lab.Job{ID: fmt.Sprint("job", i), Count: lab.Zero, Version: version})
		}
		p.repo.Commit(version)
	}
	commitAll("v1")
	old.Run("apply").Want(exitDone)

	// Every job gets notes, and as many as there is room for get five past versions.
	page, notes := p.rootPage(), fmt.Sprintf(`{"later":%q}`, strings.Repeat("n", 238))
	room := 64<<10 - 75*len("notes:job00"+notes)
	for item, text := range page.Items {
		room -= len(item + text)
	}
	for i := range 75 {
		id := fmt.Sprint("job", i)
		var r record.Record
		lab.Must(t, json.Unmarshal([]byte(page.Items["job:"+id]), &r))
		for range 5 {
			r.Past = append(r.Past, record.Past{Version: 100, Commit: "0123456789ab", Outcome: record.Succeeded})
		}
		text, err := json.Marshal(r)
		lab.Must(t, err)
		room -= len(text) - len(page.Items["job:"+id])
		if room > 0 {
			page.Items["job:"+id] = string(text)
		}
		page.Items["notes:"+id] = notes
	}
	_, _, err := p.cluster.API.Variables().Update(page, nil)
	lab.Must(t, err)

	commitAll("v2")
	old.Run("apply").Want(exitDone)
	if kept := p.rootPage().Items["notes:job0"]; kept != notes {
		t.Errorf("the first release left the notes %q", kept)
	}
	p.run("apply").Want(exitDone)
	old.Run("plan", "--detailed-exitcode").Want(exitDone)
}
