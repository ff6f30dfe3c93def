package compare

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	lab.Main(m)
}

func fixture(t testing.TB, name string) *api.Job {
	t.Helper()
	source, err := os.ReadFile(filepath.Join("testdata", name+".nomad.hcl"))
	lab.Must(t, err)
	return lab.Parse(t, string(source))
}

// fixtures names the jobs that any server accepts. Together they have nearly every block.
func fixtures(t testing.TB) []string {
	names, err := filepath.Glob("testdata/*.nomad.hcl")
	lab.Must(t, err)
	for i, file := range names {
		names[i] = strings.TrimSuffix(filepath.Base(file), ".nomad.hcl")
	}
	return names
}

func eachFixture(t *testing.T, test func(t *testing.T, job *api.Job)) {
	for _, name := range fixtures(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, fixture(t, name))
		})
	}
}

func plan(t testing.TB, c *lab.Cluster, job *api.Job) *api.JobDiff {
	t.Helper()
	response, _, err := c.API.Jobs().Plan(job, true, nil)
	lab.Must(t, err)
	return response.Diff
}

func show(changes []Change) string {
	var out strings.Builder
	for _, c := range changes {
		fmt.Fprintf(&out, "%s %s", c.Kind, c.Path)
		if c.Old+c.New != "" {
			fmt.Fprintf(&out, ": %s", strings.TrimSuffix(strings.TrimPrefix(c.Old+" -> "+c.New, " -> "), " -> "))
		}
		if c.Redacted {
			out.WriteString(" *")
		}
		out.WriteString("\n" + c.Unified)
	}
	return out.String()
}

func wantEqual(t testing.TB, live, desired *api.Job) {
	t.Helper()
	if changes := Changes(live, desired, nil); len(changes) > 0 || !Equal(live, desired) {
		t.Errorf("want no change, got:\n%s", show(changes))
	}
}
