package e2e

import (
	"maps"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

const firstPage = "jobctl/records"

// withJobToPrune returns a project that has applied "web", and "old", which has since been removed from Git.
func withJobToPrune(t *testing.T) *project {
	t.Helper()
	// Damage anywhere in a region stops all pruning there, so the server is not shared.
	p := projectOn(t, lab.New(t, lab.Options{}))
	p.apply(idleWeb, lab.Job{ID: "old", Count: lab.Zero}).Want(exitDone)
	p.repo.Remove("old.nomad.hcl")
	p.repo.Commit("Remove old")
	p.wantAction("old", "prune")
	return p
}

func (p *project) page() api.VariableItems {
	p.t.Helper()
	v, _, err := p.cluster.API.Variables().Read(firstPage, nil)
	lab.Must(p.t, err)
	return v.Items
}

func (p *project) storePage(items api.VariableItems) {
	p.t.Helper()
	_, _, err := p.cluster.API.Variables().Create(&api.Variable{Path: firstPage, Items: items}, nil)
	lab.Must(p.t, err)
}

func TestAnUnreadableLedgerIsNamedKeptAndPrunesNothing(t *testing.T) {
	t.Parallel()
	root := withJobToPrune(t)
	sound := root.page()
	for name, tc := range map[string]struct{ item, value, says string }{
		"the record of a job in Git":   {"job:web", `{"project":`, `"job:web".* damaged`},
		"the record of a job to prune": {"job:old", "{}}", `"job:old".* damaged`},
		"a field of a newer release":   {"job:web", `{"lock":true}`, `"lock".* upgrade jobctl`},
		"a page without a format":      {"format", "", "nomad var purge"},
		"a newer format":               {"format", "2", "format 2.* upgrade jobctl"},
	} {
		t.Run(name, func(t *testing.T) {
			p := &project{t: t, cluster: root.cluster, repo: root.repo, jobctl: lab.Jobctl(t, root.repo.Dir, root.cluster.Env()...)}
			damaged := maps.Clone(sound)
			damaged[tc.item] = tc.value
			p.storePage(damaged)
			oldUntouched, webUntouched := p.untouched("old"), p.untouched("web")

			p.run("plan", "--prune").Want(exitError).Says(firstPage, tc.says)
			p.run("apply", "--prune").Want(exitError).Says(firstPage, tc.says)
			if tc.item != "job:old" {
				p.run("suspend", "web").Want(exitError).Says(firstPage, tc.says)
			}
			oldUntouched()
			webUntouched()
			if got := p.page()[tc.item]; got != tc.value {
				t.Errorf("the item became %q", got)
			}
		})
	}

	// The advice works, and a lost ledger changes no job.
	oldUntouched, webUntouched := root.untouched("old"), root.untouched("web")
	lab.NewRunner(t, root.cluster.Program, t.TempDir(), root.cluster.Env()...).Run("var", "purge", "-namespace", "default", firstPage).Want(0)
	root.run("apply", "--prune").Want(exitDone)
	oldUntouched()
	webUntouched()
	if r := root.record("web"); r.Project != root.name() || r.Applied.Hash == "" {
		t.Errorf("the job is not adopted again: %+v", r)
	}
}
