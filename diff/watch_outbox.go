package diff

import (
	"reflect"
	"slices"
	"time"
)

// An outbox holds the next snapshot, and knows whether it says anything new.
type outbox struct {
	next, last Snapshot
	// source is what next was judged by; it is nil before the first review.
	source, lastSource *Source
	waiting            bool
}

func (o *outbox) sent() {
	o.last, o.lastSource, o.waiting = o.next, o.source, false
	o.next.Changed = nil
}

func (o *outbox) setStatus(status *Plan, source *Source) {
	before := map[Key]*Job{}
	if o.last.Status != nil {
		for _, j := range o.last.Status.Jobs {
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
		for _, j := range o.last.Status.Jobs {
			if before[j.Key] != nil {
				changed = append(changed, j.Key)
			}
		}
	}
	o.next.Status, o.next.Changed, o.source = status, changed, source
	o.weigh()
}

// setStale keeps the first cause of an outage. What was never known stays stale until it is.
func (o *outbox) setStale(err error, since time.Time) {
	if (err == nil) != (o.next.Stale == nil) && (err != nil || o.source != nil) {
		o.next.Stale, o.next.Since = err, since
		o.weigh()
	}
}

func (o *outbox) weigh() {
	next, last := o.next, o.last
	o.waiting = last.Status == nil || o.source != o.lastSource || len(next.Changed) > 0 || (next.Stale == nil) != (last.Stale == nil) ||
		!slices.Equal(next.Status.Errors, last.Status.Errors) || !slices.Equal(next.Status.Warnings, last.Status.Warnings)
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
