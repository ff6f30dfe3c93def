// Package bridge lets package rollout share what a diff.Planner has, without adding it
// to the public API.
package bridge

import (
	"github.com/jobctl/jobctl/internal/cluster"
	"github.com/jobctl/jobctl/internal/source"
)

// Parts are a planner's handle on the cluster, and its builder of goals. The type
// parameters stand for the types of package diff, which imports this one.
type Parts[Source, Options any] struct {
	Cluster *cluster.Cluster
	Goals   func(Source, Options) *source.Goals
}

// A Bridge holds Parts. A struct that embeds one gains no exported name.
type Bridge[Source, Options any] struct{ held Parts[Source, Options] }

// To returns a Bridge to parts.
func To[Source, Options any](parts Parts[Source, Options]) Bridge[Source, Options] {
	return Bridge[Source, Options]{parts}
}

func (b Bridge[Source, Options]) parts() Parts[Source, Options] { return b.held }

// Cross returns the parts of whatever embeds a Bridge.
func Cross[Source, Options any](b interface{ parts() Parts[Source, Options] }) Parts[Source, Options] {
	return b.parts()
}
