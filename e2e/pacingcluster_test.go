package e2e

import (
	"testing"

	"github.com/jobctl/jobctl/internal/lab"
)

// The agent that jobctl talks to is old, and a fence could crash the other.
func TestPacingRefusesMixedServers(t *testing.T) {
	t.Parallel()
	c := lab.New(t, lab.Options{Version: lab.Middle, ServerVersions: []string{lab.Middle, lab.Latest}, Clients: 1})
	f := newFleet(t, c, ingressOn(1), 1)
	untouched, unchanged := f.untouched("ingress"), samePIDs(t, f.tasks)
	f.apply(f.job.At("v2")).Want(exitBlocked).Says("from "+lab.Middle+" to "+lab.Latest, "upgrade them all", "--pacing native")
	f.wantAction("ingress", "hold")
	untouched()
	unchanged()
}

// A node that joins makes Nomad evaluate the job, and gets an allocation at once.
func TestPacingHoldsWhenANodeJoins(t *testing.T) {
	t.Parallel()
	for _, version := range []string{lab.Latest, lab.Middle} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			c := lab.New(t, lab.Options{Version: version, Clients: 2})
			f := newFleet(t, c, ingressOn(3), 2)
			f.repo.CommitJob(f.job.At("v2"))
			f.killOnceStarted("v2", 1, "apply")
			undisturbed := stillRun(t, f.tasks, f.tasks.PIDs())

			_, err := c.AddClient(lab.Node{})
			lab.Must(t, err)
			f.processes = 3
			lab.Eventually(t, "the new node runs the job", func() bool { return len(f.tasks.Live()) == f.processes })
			f.staysUntouched(undisturbed)

			f.run("apply").Want(exitDone).Omits("pace was broken")
			f.wantOnly(f.job.At("v2"))
			f.wantPaced("v2", "client3")
		})
	}
}
