package state

import "github.com/hashicorp/nomad/api"

// A Run is one launch of a periodic job.
type Run struct{ *api.JobListStub }

// Ended reports whether Nomad has nothing more to do for the run.
func (r Run) Ended() bool { return r.Status == "dead" }
