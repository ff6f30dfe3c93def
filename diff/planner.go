package diff

import (
	"context"
	"errors"

	"github.com/hashicorp/nomad/api"
)

// A Planner reads one cluster. It is safe for concurrent use, and gets faster
// when it is used again.
type Planner struct{ client *api.Client }

// NewPlanner returns a Planner for the cluster behind client.
func NewPlanner(client *api.Client) *Planner { return &Planner{client} }

// Plan says what applying the source would do. Trouble with one file or job is in
// the plan's Errors; the error is for what spoils the whole plan.
func (p *Planner) Plan(_ context.Context, _ Source, _ Options) (*Plan, error) {
	return nil, errors.New("not written yet")
}

// Status is Plan without changes and estimates. If the source has no project, it
// covers every job in the cluster. The jobs in Options.Only need not be in Git.
func (p *Planner) Status(_ context.Context, _ Source, _ Options) (*Plan, error) {
	return nil, errors.New("not written yet")
}
