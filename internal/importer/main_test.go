package importer

import (
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/jobdiff"
	"github.com/jobctl/jobctl/internal/lab"
	"github.com/jobctl/jobctl/spec"
)

// consul accepts the configuration entry that a server writes when it is given a gateway.
var consul *httptest.Server

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	consul = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPut {
			http.NotFound(w, r)
			return
		}
		fmt.Fprint(w, "true")
	}))
	code := lab.Run(m)
	consul.Close()
	os.Exit(code)
}

// server stores jobs, and schedules none.
func server(t testing.TB, version string) *lab.Cluster {
	return lab.SharedWith(t, lab.Options{Version: version, ServerHCL: fmt.Sprintf(`
		server { num_schedulers = 0 }
		consul { address = %q }`, consul.Listener.Addr())})
}

func parse(t testing.TB, source string) *api.Job {
	t.Helper()
	job, err := server(t, lab.Latest).API.Jobs().ParseHCL(source, false)
	lab.Must(t, err)
	return job
}

func store(t testing.TB, c *lab.Cluster, job *api.Job) *api.Job {
	t.Helper()
	_, _, err := c.API.Jobs().Register(job, nil)
	lab.Must(t, err)
	return c.Job(t, *job.ID)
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
	desired := jobdiff.Copy(s.KeepLive(live))
	desired.Stop = live.Stop
	jobdiff.KeepCounts(desired, live)
	if changes := jobdiff.Compare(live, desired, nil); len(changes) > 0 || s.ID != *live.ID || s.Namespace != *live.Namespace {
		t.Errorf("loaded %s/%s, with changes %v, from:\n%s", s.Namespace, s.ID, changes, result.Files[0].Data)
	}
	return result
}
