package diff

import (
	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/spec"
)

// A Key names a job by the strings Region, Namespace and ID. An empty region is that of the agent.
type Key job.Key

// String returns "namespace/id", or the ID alone in the default namespace.
func (k Key) String() string { return job.Key(k).String() }

// KeyOf returns the key of the job that a spec declares.
func KeyOf(s *spec.Spec) Key { return Key{s.Region, s.Namespace, s.ID} }
