package e2e

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/jobctl/jobctl/internal/lab"
)

func TestRepoTokenFileIsReadAgainDuringARun(t *testing.T) {
	t.Parallel()
	p := projectOn(t, lab.SharedWith(t, lab.Options{ACL: true}))
	proxy := p.proxy()
	file := filepath.Join(t.TempDir(), "token")
	p.jobctl = p.jobctl.With("NOMAD_TOKEN=")
	p.writeIdle("web")
	p.run("plan", "--token-file", file).Want(exitError).Says(file)

	// The first token may only read, so the run succeeds only with the second.
	reader := p.cluster.NewToken(t, `namespace "*" { policy = "read" }`)
	lab.Must(t, os.WriteFile(file, []byte(reader+"\n"), 0o600))
	lab.Must(t, os.WriteFile(file+".next", []byte("\ufeff"+p.cluster.Token+"\r\n"), 0o600))
	proxy.Inject(lab.Fault{Times: 1, After: func(lab.Request) { _ = os.Rename(file+".next", file) }})
	p.push("--token-file", file).Want(exitDone).Omits(reader, p.cluster.Token)
	p.wantLive("web")
}

func TestRepoSignalsAndTimeoutsExitFour(t *testing.T) {
	t.Parallel()
	p := serverProject(t)
	p.repo.CommitJob(lab.Job{ID: "web"}) // no client can run it
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		apply := p.start("apply")
		apply.WaitFor(`\d\d:\d\d:\d\d +\S*web`)
		apply.Signal(signal)
		apply.Wait().Want(exitBlocked).Says(`Interrupted.*the same command`)
	}
	p.runOutOfTime(`Out of time \(--timeout\)`, "apply")
}

func TestRepoSecondSignalExitsAtOnce(t *testing.T) {
	t.Parallel()
	p := serverProject(t)
	p.writeIdle("web")
	proxy := p.proxy()
	// From the registration on no write is answered, so the lease cannot be released.
	held := make(chan struct{})
	defer close(held)
	registering := func() bool { return len(proxy.Matching(lab.JobWrites)) > 0 }
	proxy.Inject(lab.Fault{Match: lab.Writes, Before: func(lab.Request) {
		if registering() {
			<-held
		}
	}})
	apply := p.start("apply")
	lab.Eventually(t, "the job is being registered", registering)
	apply.Signal(os.Interrupt)
	apply.Signal(syscall.SIGTERM)
	apply.Wait().Want(exitBlocked).Omits(`Apply: `)
}
