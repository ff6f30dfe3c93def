package source

import "github.com/jobctl/jobctl/internal/cluster"

// Shared is what a diff.Planner shares with a rollout.Engine: the handle on the cluster, and the
// builder of goals. The type parameters stand for those of package diff, which imports this one.
type Shared[Source, Options any] struct {
	Cluster *cluster.Cluster
	Goals   func(Source, Options) *Goals
}
