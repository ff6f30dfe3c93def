package diff

import (
	"hash/maphash"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/cluster"
	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/ptr"
)

// A verdict is a job's status, and what that was made from.
type verdict struct {
	member
	trace  uint64
	record record.Record
	frozen string
	// offline says that its region did not answer.
	offline bool

	job *Job
	err error
	// again is when to look though nothing has changed, and looks how often that was done.
	again time.Time
	looks int
}

func (v *verdict) sameInputs(other *verdict) bool {
	sameCluster := v.trace == other.trace && v.frozen == other.frozen && v.record.Equal(other.record)
	return v.member == other.member && sameCluster && !v.offline
}

// schedule plans the next look. A rollout stalls by standing still and evaluations
// are in no list, so a job under way is looked at again, ever more rarely.
// Nor does any list show that a check has changed, a crash has aged or a launch was skipped.
func (v *verdict) schedule(reader *cluster.HealthReader, nextRound time.Time) {
	const soon, doublings = state.Grace + 250*time.Millisecond, 6
	j := ptr.Value(v.job)
	health := j.Health
	moving := v.err != nil || health == Rolling || health == Running
	if moving || (v.looks == 0 && (health.Troubled() || health == AwaitingPromotion)) {
		pause := soon << min(v.looks, doublings)
		if v.again = time.Now().Add(pause); v.looks > 0 {
			v.again = v.again.Round(pause) // jobs that are due together share their requests
		}
	}
	if j.Suspended != nil {
		v.again = earlier(v.again, j.Suspended.Until)
	}
	if j.Runs != nil {
		v.again = earlier(v.again, j.Runs.Next)
	}
	// Time alone ends "keeps crashing", and makes a run that finds no node a failure.
	ages := ptr.Value(j.Runs).Current != nil || (health == Failing && j.Runs == nil)
	if ages || (checked(health) && reader.HasChecks(job.Key(v.key))) {
		v.again = earlier(v.again, nextRound)
	}
}

var traceSeed = maphash.MakeSeed()

// mark is one term of a trace. Terms are added up, so that their order does not matter.
func mark(id string, index uint64) uint64 {
	return maphash.Comparable(traceSeed, struct {
		id    string
		index uint64
	}{id, index})
}

func traceOfNodes(v *cluster.Survey) (trace uint64) {
	for id, node := range v.Nodes {
		trace += mark(id, node.ModifyIndex)
	}
	return trace
}

// traceOf returns a number that changes with anything that the survey says of a job.
func traceOf(v *cluster.Survey, k job.Key, nodes uint64) (trace uint64) {
	if stub := v.Jobs[k]; stub != nil {
		trace = mark("job", stub.ModifyIndex) + mark("spec", stub.JobModifyIndex) + mark("summary", cluster.SummaryIndex(stub))
		if stub.Type == api.JobTypeSystem {
			trace += nodes
		}
	}
	for _, a := range v.Allocs[k] {
		trace += mark(a.ID, a.ModifyIndex)
		if node := v.Nodes[a.NodeID]; node != nil {
			trace += mark(node.Status, a.CreateIndex)
		}
	}
	for _, d := range v.Deployments[k] {
		trace += mark(d.ID, d.ModifyIndex)
	}
	if v.Leases.Has(k) {
		trace += mark("lease", 0)
	}
	return trace
}
