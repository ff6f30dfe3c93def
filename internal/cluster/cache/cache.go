// Package cache lets goroutines share the answer to a request.
package cache

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

// A Map holds one answer for each key. The zero value is empty, and safe for concurrent use.
type Map[K comparable, V any] struct {
	entries sync.Map // of K to *entry[V]
}

type entry[V any] struct {
	// loading guards the rest. A request may retry for minutes, so a mutex would not do.
	loading *semaphore.Weighted
	value   V
	err     error
	loaded  time.Time
}

// Get returns the key's value if that is still good, and else calls load. Callers of one key
// wait for one load and share its failure too, but each stops waiting when its ctx ends.
func (m *Map[K, V]) Get(ctx context.Context, key K, good func(value V, age time.Duration) bool, load func() (V, error)) (V, error) {
	asked := time.Now()
	stored, _ := m.entries.LoadOrStore(key, &entry[V]{loading: semaphore.NewWeighted(1)})
	e := stored.(*entry[V])
	if e.loading.Acquire(ctx, 1) != nil {
		var none V
		return none, context.Cause(ctx)
	}
	defer e.loading.Release(1)
	if e.err != nil && e.loaded.After(asked) {
		return e.value, e.err
	}
	if e.err == nil && !e.loaded.IsZero() && good(e.value, time.Since(e.loaded)) {
		return e.value, nil
	}
	value, err := load()
	// That this caller gave up is no answer for the others.
	if ctx.Err() == nil {
		e.value, e.err, e.loaded = value, err, time.Now()
	}
	return value, err
}

// For says that any value is good for that long.
func For[V any](life time.Duration) func(V, time.Duration) bool {
	return func(_ V, age time.Duration) bool { return age < life }
}
