package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

func TestMistakeHoldsBackOnlyItsOwnJob(t *testing.T) {
	t.Parallel()
	web := lab.Job{ID: "web", Count: lab.Zero}
	next := web.At("v2").HCL()
	for name, tc := range map[string]struct {
		files map[string]string
		says  []string
	}{
		"syntax error": {
			map[string]string{"web.nomad.hcl": "job \"web\" {\n  type = = 1\n}\n"},
			[]string{`web\.nomad\.hcl:2`},
		},
		"missing variable": {
			map[string]string{"web.nomad.hcl": "variable \"image_tag\" {}\n" + strings.Replace(next, `"v2"`, "var.image_tag", 1)},
			[]string{`web\.nomad\.hcl`, "image_tag"},
		},
		"two files with one job ID": {
			map[string]string{"web.nomad.hcl": next, "copy.nomad.hcl": web.At("v3").HCL()},
			[]string{`web\.nomad\.hcl`, `copy\.nomad\.hcl`},
		},
		"refused by Nomad": {
			map[string]string{"web.nomad.hcl": lab.Job{ID: "web", Priority: 1000}.HCL()},
			[]string{`web`, `(?i)priority`},
		},
		"another job type": {
			map[string]string{"web.nomad.hcl": lab.Job{ID: "web", Type: api.JobTypeBatch}.HCL()},
			[]string{`web`, `service.*batch`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, lab.Latest)
			p.apply(web).Want(exitDone)
			untouched := p.untouched("web")
			for file, text := range tc.files {
				p.repo.Write(file, text)
			}
			p.repo.CommitJob(lab.Job{ID: "other", Count: lab.Zero})

			p.run("plan", "--detailed-exitcode").Want(exitError).Says(tc.says...)
			if plan := p.frame("plan"); len(plan.Errors) == 0 || plan.Errors[0].File == "" || plan.Errors[0].Message == "" {
				t.Errorf("the plan's errors are %+v", plan.Errors)
			}
			p.run("apply").Want(exitError).Says(tc.says...)
			untouched()
			wantRegistered(p, "other", "v1")
		})
	}
}

func TestErrorOutranksAFailedRollout(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	p.repo.Write("broken.nomad.hcl", `job "broken" {`)
	p.apply(lab.Job{ID: "web", Crash: true}).Want(exitError).Says(`broken\.nomad\.hcl`, lab.CrashMessage)
}

func TestUnreachableNomad(t *testing.T) {
	t.Parallel()
	repo := lab.NewRepo(t)
	repo.CommitJob(lab.Job{ID: "web"})
	address := fmt.Sprintf("127.0.0.1:%d", lab.FreePort(t))
	jobctl := lab.Jobctl(t, repo.Dir, "NOMAD_ADDR=http://"+address)
	var runs []*lab.Background
	for _, args := range [][]string{{"plan"}, {"apply"}, {"status"}, {"promote", "web"}} {
		runs = append(runs, jobctl.Start(args...))
	}
	for _, run := range runs {
		run.Wait().Want(exitError).Says(address)
	}
	jobctl.Run("validate").Want(exitDone)
	jobctl.Run("render").Want(exitDone).Says(`"ID": *"web"`)
}
