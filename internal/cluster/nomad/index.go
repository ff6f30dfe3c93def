package nomad

import (
	"context"
	"encoding/json"

	"github.com/jobctl/jobctl/internal/job"
)

// A Table is the name under which Nomad lists one kind of thing.
type Table string

// The tables.
const (
	VariableTable   Table = "vars"
	JobTable        Table = "jobs"
	DeploymentTable Table = "deployments"
	AllocationTable Table = "allocations"
	EvaluationTable Table = "evaluations"
	NodeTable       Table = "nodes"
)

// Index returns the index that a list of the table would have, for the price of one entry.
func (c *Client) Index(ctx context.Context, region string, table Table) (uint64, error) {
	all := job.Scope{Region: region, Namespace: AllNamespaces}
	_, index, err := get[json.RawMessage](ctx, c, "checking the list of "+string(table), all, "/v1/"+string(table)+"?per_page=1")
	return index, err
}
