// Package job names a job. The packages below it are pure, and about one job: they make
// no request and read no clock.
package job

// A Scope is a namespace of a region. An empty region is that of the agent.
type Scope struct{ Region, Namespace string }

// A Key names a job.
type Key struct{ Region, Namespace, ID string }

// Scope returns where the job lives.
func (k Key) Scope() Scope { return Scope{k.Region, k.Namespace} }
