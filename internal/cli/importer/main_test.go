package importer

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/compare"
	"github.com/jobctl/jobctl/internal/lab"
	"github.com/jobctl/jobctl/spec"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	lab.Main(m)
}

// roundTrip imports live into a new folder, and checks that the folder describes it.
func roundTrip(t *testing.T, live *api.Job, sub *api.JobSubmission) Result {
	t.Helper()
	result, err := Render(live, sub, nil)
	lab.Must(t, err)
	dir := filepath.Join(t.TempDir(), "jobs")
	lab.Must(t, Write(dir, result))
	project, err := spec.Load(os.DirFS(dir), spec.Options{})
	lab.Must(t, err)
	if len(project.Specs) != 1 || len(project.Errors)+len(project.Warnings) > 0 {
		t.Fatalf("%d jobs, errors %v, warnings %v", len(project.Specs), project.Errors, project.Warnings)
	}
	s := project.Specs[0]
	desired := compare.Copy(s.KeepLive(live))
	desired.Stop = live.Stop
	compare.KeepCounts(desired, live)
	if changes := compare.Changes(live, desired, nil); len(changes) > 0 || s.ID != *live.ID || s.Namespace != *live.Namespace {
		t.Errorf("loaded %s/%s, with changes %v, from:\n%s", s.Namespace, s.ID, changes, result.Files[0].Data)
	}
	return result
}
