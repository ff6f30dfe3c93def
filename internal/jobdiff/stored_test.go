package jobdiff

import (
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

func TestStoredJobEqualsItsSpec(t *testing.T) {
	lab.EachVersion(t, func(t *testing.T, version string) {
		eachFixture(t, func(t *testing.T, spec *api.Job) {
			c := server(t, version)
			live := store(t, c, spec)
			wantEqual(t, live, WithoutUnsupported(spec, version))
			wantEqual(t, live, live)
			if Confirmed(live, WithoutUnsupported(spec, version), plan(t, c, spec)) {
				t.Error("a change is confirmed")
			}

			// A job that is read and registered again goes through the server's hooks twice.
			again := store(t, c, live)
			wantEqual(t, again, WithoutUnsupported(spec, version))
			if Fingerprint(again) != Fingerprint(live) {
				t.Error("the fingerprint changed")
			}
		})
	})
}
