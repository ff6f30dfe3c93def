package diff

import (
	"reflect"
	"slices"
	"time"
)

// A pendingSnapshot holds the next snapshot, and knows whether it says anything new.
type pendingSnapshot struct {
	next, last Snapshot
	// source is what next was judged by; it is nil before the first review.
	source, lastSource *Source
	differs            bool
}

func (p *pendingSnapshot) sent() {
	p.last, p.lastSource, p.differs = p.next, p.source, false
	p.next.Changed = nil
}

func (p *pendingSnapshot) setStatus(status *Plan, source *Source) {
	before := map[Key]*Job{}
	if p.last.Status != nil {
		for _, j := range p.last.Status.Jobs {
			before[j.Key] = j
		}
	}
	var changed []Key
	for i, j := range status.Jobs {
		switch old := before[j.Key]; {
		case old == nil || !sameJob(old, j):
			changed = append(changed, j.Key)
		case old.Spec == j.Spec:
			status.Jobs[i] = old
		}
		delete(before, j.Key)
	}
	if len(before) > 0 {
		for _, j := range p.last.Status.Jobs {
			if before[j.Key] != nil {
				changed = append(changed, j.Key)
			}
		}
	}
	p.next.Status, p.next.Changed, p.source = status, changed, source
	p.compare()
}

// setStale keeps the first cause of an outage. What was never known stays stale until it is.
func (p *pendingSnapshot) setStale(err error, since time.Time) {
	if (err == nil) != (p.next.Stale == nil) && (err != nil || p.source != nil) {
		p.next.Stale, p.next.Since = err, since
		p.compare()
	}
}

func (p *pendingSnapshot) compare() {
	next, last := p.next, p.last
	if last.Status == nil || p.source != p.lastSource {
		p.differs = true
		return
	}
	sameProblems := slices.Equal(next.Status.Errors, last.Status.Errors) && slices.Equal(next.Status.Warnings, last.Status.Warnings)
	moved := len(next.Changed) > 0 || !sameObjects(next.Status.Objects, last.Status.Objects)
	moved = moved || !sameFreezes(next.Status.Freezes, last.Status.Freezes)
	p.differs = moved || !sameProblems || (next.Stale == nil) != (last.Stale == nil)
}

func sameJob(a, b *Job) bool {
	if a == b {
		return true
	}
	if a.Spec != b.Spec && (a.Spec == nil || b.Spec == nil || a.Spec.Hash() != b.Spec.Hash()) {
		return false
	}
	x, y := *a, *b
	x.Spec, y.Spec = nil, nil
	return reflect.DeepEqual(x, y)
}
