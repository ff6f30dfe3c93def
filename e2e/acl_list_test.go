package e2e

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/jobctl/jobctl/internal/lab"
)

func TestABatchJobThatTheTokenMayNotListIsNotTakenForCollected(t *testing.T) {
	t.Parallel()
	p := secureProject(t, lab.Latest)
	p.withShortcut()
	p.apply(lab.Job{ID: "report", Type: "batch", Count: lab.Zero}).Want(exitDone)
	want := p.frame("plan").Jobs

	p.usePolicy(fmt.Sprintf(`namespace "*" { capabilities = ["list-jobs", "read-job"] }
namespace %q {
  capabilities = ["read-job"]
  variables {
    path "jobctl/*" { capabilities = ["list", "read"] }
  }
}`, p.cluster.Namespace))
	if d := cmp.Diff(want, p.frame("plan").Jobs); d != "" {
		t.Errorf("the plans differ (-with list-jobs +without):\n%s", d)
	}
}
