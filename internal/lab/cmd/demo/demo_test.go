package main

import (
	"fmt"
	"os"
	"testing"

	"github.com/jobctl/jobctl/internal/lab"
)

// The test binary stands in for the demo when it is run with this variable.
const beTheDemo = "JOBCTL_LAB_DEMO"

func TestMain(m *testing.M) {
	if os.Getenv(beTheDemo) != "" {
		main()
		return
	}
	lab.Main(m)
}

// startDemo returns the running demo and the folder of its cluster.
func startDemo(t *testing.T) (*lab.Background, string) {
	t.Helper()
	lab.SkipIfShort(t)
	// The demo must ignore this, as it would a user's own cluster.
	elsewhere := fmt.Sprintf("NOMAD_ADDR=http://127.0.0.1:%d", lab.FreePort(t))
	self, err := os.Executable()
	lab.Must(t, err)
	// Building jobctl here fills Go's cache, and tells it what this test depends on.
	lab.Binary(t)
	demo := lab.NewRunner(t, self, ".", os.Environ()...).With(beTheDemo+"=1", elsewhere, "NOMAD_NAMESPACE=elsewhere").Start()
	return demo, demo.WaitFor(`with its files in (.+)\n`)[1]
}

func wantRemoved(t *testing.T, dir string) {
	t.Helper()
	if _, err := os.Stat(dir); !os.IsNotExist(err) {
		t.Errorf("%s is left behind", dir)
	}
}

func TestDemo(t *testing.T) {
	t.Parallel()
	demo, dir := startDemo(t)
	demo.Wait().Want(0).Says(`ran at once: 2\.`, "the queue is not mounted", `\$ jobctl force worker`,
		`verify "smoke" failed`, "a shirt costs 0", `version 2 is live and healthy`)
	wantRemoved(t, dir)
}

func TestDemoCleansUpWhenInterrupted(t *testing.T) {
	t.Parallel()
	demo, dir := startDemo(t)
	demo.WaitFor(`\$ jobctl apply\n`)
	demo.Signal(os.Interrupt)
	demo.Wait().Want(130)
	wantRemoved(t, dir)
}
