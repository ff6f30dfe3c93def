// Package ptr reads pointers that may be nil, as nearly every field of a job is.
package ptr

// Value returns what p points to, or the zero value.
func Value[T any](p *T) T {
	var zero T
	return Or(p, zero)
}

// Or returns what p points to, or fallback.
func Or[T any](p *T, fallback T) T {
	if p == nil {
		return fallback
	}
	return *p
}
