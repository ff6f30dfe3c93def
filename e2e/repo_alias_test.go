package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/jobctl/jobctl/internal/lab"
)

// The first release ignores an SSH configuration with a Match line, and so names a
// project after the alias in its URL.
func TestJobsRecordedUnderAnSSHAliasStayTheProjects(t *testing.T) {
	t.Parallel()
	p := serverProject(t)
	home := t.TempDir()
	lab.Must(t, os.Mkdir(filepath.Join(home, ".ssh"), 0o700))
	lab.Must(t, os.WriteFile(filepath.Join(home, ".ssh", "config"), []byte("Match host other\nPort 2\nHost work.invalid\nHostName git.invalid\n"), 0o600))
	p.jobctl = p.jobctl.With("HOME=" + home)
	old := p.jobctl
	old.Program = lab.FirstRelease(t)
	p.repo.Git("config", "remote.origin.url", "git@work.invalid:"+p.name())
	p.repo.Write("jobctl.hcl", "")
	web, gone := lab.Job{ID: "web", Count: lab.Zero}, lab.Job{ID: "gone", Count: lab.Zero}
	p.repo.CommitJob(web, gone)
	old.Run("apply").Want(exitDone)

	p.repo.Remove("gone.nomad.hcl")
	p.repo.CommitJob(web.At("v2"))
	p.run("apply", "--prune").Want(exitDone)
	if !*p.cluster.Job(t, "gone").Stop {
		t.Error("the removed job was not pruned")
	}
	p.repo.CommitJob(web.At("v3"))
	old.Run("apply").Want(exitDone)

	p.run("apply", "--adopt").Want(exitDone)
	old.Run("apply").Want(exitError).Says(`belongs to project "git\.invalid/`)
}
