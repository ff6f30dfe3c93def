package cluster

import (
	"sync"
	"time"

	"github.com/jobctl/jobctl/internal/cluster/cache"
)

const (
	// roundLength is how long the result of a check is taken to hold.
	roundLength = time.Minute
	// checkReaders, for all jobs together, leaves connections free while nodes keep their answers waiting.
	checkReaders = 5
)

// A HealthReader reads what no list shows of a job's health: its checks, and how its runs
// ended. It reads each check once in a round, and each run once. It is safe for concurrent use.
type HealthReader struct {
	cluster *Cluster
	began   time.Time

	consul cache.Map[struct{}, consulAnswer]
	// What is kept of a job is replaced whole, so that ended allocations and runs drop out.
	checks sync.Map // of job.Key to map[string]checkReading, by allocation ID
	runs   sync.Map // of job.Key to map[string]state.Run, by ID
}

// A round counts the minutes since a HealthReader was made.
type round int64

// HealthReader returns a reader that knows nothing yet.
func (c *Cluster) HealthReader() *HealthReader {
	return &HealthReader{cluster: c, began: time.Now()}
}

func (r *HealthReader) round() round { return round(time.Since(r.began) / roundLength) }

// wasSilent reports whether a node has left any reader's request unanswered in this round.
func (r *HealthReader) wasSilent(node string) bool {
	stored, _ := r.cluster.silentNodes.Load(node)
	last, _ := stored.(time.Time)
	return last.After(r.NextRound().Add(-roundLength))
}

// NextRound returns when checks are next read anew. It is the same for all jobs, so that
// they share one request to Consul.
func (r *HealthReader) NextRound() time.Time {
	return r.began.Add(time.Duration(r.round()+1) * roundLength)
}
