// Package jobstate observes jobs and says what the observation means: which specs
// run, what each allocation is doing, and how healthy the job is. Only Cluster,
// Observer and Survey make requests; the rest is pure.
package jobstate

// Value returns what p points to, or the zero value. Nearly every field of a job is a pointer.
func Value[T any](p *T) T {
	if p == nil {
		var zero T
		return zero
	}
	return *p
}
