package e2e

import (
	"testing"

	"github.com/jobctl/jobctl/internal/lab"
)

func TestOlderCommitNeverOverwritesANewerOne(t *testing.T) {
	t.Parallel()
	job := lab.Job{ID: "web", Count: lab.Zero}
	for name, olderRun := range map[string]func(p *project, stale *lab.Repo) (lab.Runner, []string){
		"a clone that lacks the newer commit": func(p *project, stale *lab.Repo) (lab.Runner, []string) {
			return p.jobctl.In(stale.Dir), []string{"apply"}
		},
		"a checkout of an ancestor": func(p *project, _ *lab.Repo) (lab.Runner, []string) {
			p.repo.Git("checkout", "--detach", "HEAD~")
			return p.jobctl, []string{"apply"}
		},
		"an ancestor as --ref": func(p *project, stale *lab.Repo) (lab.Runner, []string) {
			return p.jobctl, []string{"apply", "--ref", stale.Git("rev-parse", "HEAD")}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, lab.Latest)
			p.repo.CommitJob(job)
			stale := p.repo.Clone()
			p.apply(job.At("v2")).Want(exitDone)
			untouched := p.untouched("web")

			jobctl, args := olderRun(p, stale)
			jobctl.Run(args...).Want(exitBlocked).Says("--allow-older")
			untouched()
			jobctl.Run(append(args, "--allow-older")...).Want(exitDone)
			wantRegistered(p, "web", "v1")
		})
	}
}

// The newer commit takes back a change that no run has applied yet, so it has nothing to submit.
func TestCommitThatChangedNothingStillCountsAsNewer(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	job := lab.Job{ID: "web", Count: lab.Zero}
	p.apply(job).Want(exitDone)
	p.repo.CommitJob(job.At("taken-back"))
	slow := p.repo.Clone()
	p.apply(job).Want(exitDone)

	p.jobctl.In(slow.Dir).Run("apply").Want(exitBlocked)
	wantRegistered(p, "web", "v1")
}

func TestForcePushedTipOfARemoteIsNeverOlder(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	job := lab.Job{ID: "web", Count: lab.Zero}
	elsewhere := p.jobctl.In(t.TempDir())
	p.repo.CommitJob(job)
	p.repo.CommitJob(job.At("v2"))
	p.repo.Push()
	elsewhere.Run("apply", "--repo", p.repo.Origin, "--ref", "main").Want(exitDone)
	wantRegistered(p, "web", "v2")

	p.repo.Git("reset", "--hard", "HEAD~")
	p.repo.Push()
	elsewhere.Run("apply", "--repo", p.repo.Origin, "--ref", "main").Want(exitDone)
	wantRegistered(p, "web", "v1")
}
