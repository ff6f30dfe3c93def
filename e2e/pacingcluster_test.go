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
