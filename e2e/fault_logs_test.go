package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/jobctl/jobctl/internal/lab"
)

func TestFollowedLogsLoseNoLineToABrokenConnection(t *testing.T) {
	t.Parallel()
	p, more := newProject(t, lab.Latest), lab.NewFlag(t)
	p.repo.Write("web.nomad.hcl", talkingSpec("one", more.Path))
	p.push().Want(exitDone)
	p.logsSay(`(?s)(ready one.*){2}`, "web")
	direct := p.jobctl
	proxy := p.proxy()
	follow := p.start("logs", "web", "--follow", "--tail", "1")
	follow.WaitFor(`(?s)(ready one.*){2}`)

	mend := proxy.Inject(lab.Fault{Cut: true})
	proxy.CutConnections()
	more.Set()
	p.jobctl = direct
	p.logsSay(`(?s)(later one.*){2}`, "web")
	mend()
	follow.WaitFor(`(?s)(later one.*){2}`)
	follow.Signal(os.Interrupt)
	if r := follow.Wait(); strings.Count(r.Stdout, " app stdout ") != 4 {
		t.Fatalf("want each line once, got:\n%s", r.Output)
	}
}
