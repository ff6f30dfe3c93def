package importer_test

import (
	"os"
	"os/exec"
	"testing"

	_ "github.com/jobctl/jobctl/tui"
	"github.com/jobctl/jobctl/tui/internal/importer"
)

func TestImportingTheMonitorLeavesTERMAlone(t *testing.T) {
	const term = "xterm-of-this-test"
	if os.Getenv("JOBCTL_TEST_CHILD") != "" {
		if importer.TermAtInit != term || os.Getenv("TERM") != term {
			t.Errorf("TERM was %q during init, and is now %q", importer.TermAtInit, os.Getenv("TERM"))
		}
		return
	}
	child := exec.Command(os.Args[0], "-test.run", t.Name())
	child.Env = append(os.Environ(), "JOBCTL_TEST_CHILD=1", "TERM="+term)
	if out, err := child.CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, out)
	}
}
