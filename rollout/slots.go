package rollout

import (
	"context"
	"slices"
	"sync"
)

// slots counts the rollouts that are replacing allocations. Unlike a semaphore it can go
// over its limit, since Nomad goes on with a rollout that has waited without asking jobctl.
type slots struct {
	limit int

	mu    sync.Mutex
	taken int
	queue []chan struct{}
}

// tryTake takes a slot if one is free.
func (s *slots) tryTake() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.taken >= s.limit {
		return false
	}
	s.taken++
	return true
}

// takeAnyway takes a slot, free or not.
func (s *slots) takeAnyway() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.taken++
}

// take waits for a slot. Whoever asked first gets the first.
func (s *slots) take(ctx context.Context) error {
	granted := make(chan struct{})
	s.mu.Lock()
	s.queue = append(s.queue, granted)
	s.grant()
	s.mu.Unlock()
	select {
	case <-granted:
		return nil
	case <-ctx.Done():
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.Index(s.queue, granted); i >= 0 {
		s.queue = slices.Delete(s.queue, i, i+1)
	} else {
		s.taken--
		s.grant()
	}
	return ctx.Err()
}

func (s *slots) free() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.taken--
	s.grant()
}

func (s *slots) grant() {
	for s.taken < s.limit && len(s.queue) > 0 {
		close(s.queue[0])
		s.queue = s.queue[1:]
		s.taken++
	}
}
