package state

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/compare"
)

// A Stage is where a strictly paced rollout stands. It travels in the temporary job
// itself, so it changes in the same write as the job, and any run can go on from it
// without Git, without Nomad's short history, and with no spec in the ledger.
type Stage struct {
	Technique Technique
	// Old is the spec that ran before, and New the one to end with.
	Old, New *api.Job
	// Hash and Commit are those of New, if it is in Git.
	Hash, Commit string
	// From is the job's last version before the rollout.
	From uint64
	// Groups are those whose allocations have to be replaced.
	Groups []string

	// Deployed is the version that was to get a deployment. It tells one try from the next.
	Deployed uint64

	// Copied holds the nodes on which a fence runs the groups' copies.
	Copied []string
	// Batch holds the nodes that a fence moved last. While it is Vacant they run neither.
	Batch  []string
	Vacant bool
	// Switched is the version from which a fence's real groups have had the new spec, or 0.
	Switched uint64
}

// A Technique is a way to hold the pace.
type Technique string

// The techniques.
const (
	// Fence gives each group a temporary copy, and moves nodes between the two by constraints.
	Fence Technique = "fence"
	// Deployment leaves the moves to Nomad, and keeps each batch from counting as healthy too soon.
	Deployment Technique = "deployment"
)

// carrier names the constraint that holds the stage. It is always met and, unlike
// meta, a constraint can change without restarting anything.
const carrier = compare.OwnMetaPrefix + "stage"

// largestStage is far beyond any job that Nomad takes.
const largestStage = 64 << 20

// CopyOf returns the name of a group's temporary copy.
func CopyOf(group string) string { return group + "-jobctl" }

func isCarrier(c *api.Constraint) bool { return c != nil && c.LTarget == carrier }

// Temporary reports whether a version is only a stage of a strictly paced rollout.
func Temporary(job *api.Job) bool {
	return job != nil && slices.ContainsFunc(job.Constraints, isCarrier)
}

// Carrier returns the constraint that makes a job this stage.
func (st Stage) Carrier() (*api.Constraint, error) {
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	if err := errors.Join(json.NewEncoder(zip).Encode(st), zip.Close()); err != nil {
		return nil, fmt.Errorf("packing the stage of the rollout: %w", err)
	}
	return api.NewConstraint(carrier, "!=", base64.StdEncoding.EncodeToString(packed.Bytes())), nil
}

// StageOf returns the stage that a temporary job carries.
func StageOf(job *api.Job) (st Stage, err error) {
	if !Temporary(job) {
		return st, errors.New("it is no stage of a strictly paced rollout")
	}
	packed := job.Constraints[slices.IndexFunc(job.Constraints, isCarrier)].RTarget
	zip, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(packed)))
	if err == nil {
		err = json.NewDecoder(io.LimitReader(zip, largestStage)).Decode(&st)
	}
	if err != nil || st.Old == nil || st.New == nil || (st.Technique != Fence && st.Technique != Deployment) {
		return Stage{}, fmt.Errorf("its constraint %s is damaged, or from a newer jobctl", carrier)
	}
	st.Old, st.New = compare.Copy(st.Old), compare.Copy(st.New)
	return st, nil
}

// Unstaged returns the spec that a temporary job is leaving, and any other job as it is.
func Unstaged(job *api.Job) *api.Job {
	if st, err := StageOf(job); err == nil {
		return st.Old
	}
	return job
}

// Canonical returns a copy of job in which each group has its own update block, if any applies.
func Canonical(job *api.Job) *api.Job {
	job = compare.Copy(job)
	job.Canonicalize()
	return job
}
