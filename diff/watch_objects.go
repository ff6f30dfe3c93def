package diff

import (
	"context"
	"reflect"
	"slices"
	"time"
)

const (
	// objectsEvery is how often the objects are listed, since no list of theirs is watched.
	objectsEvery = 10 * time.Second
	// objectsRest is the least time between two looks while the ledger keeps moving.
	objectsRest = time.Second
)

// reviewObjects judges the objects if that is due, and returns when it is due again.
func (r *roster) reviewObjects(ctx context.Context, ledgerMoved bool) (time.Time, error) {
	if r.goals.Objects() == nil {
		return time.Time{}, nil
	}
	if ledgerMoved {
		r.objectsDue = earlier(r.objectsDue, r.objectsSeen.Add(objectsRest))
	}
	if time.Now().Before(r.objectsDue) {
		return r.objectsDue, nil
	}
	found, err := r.assessObjects(ctx, r.declared)
	if err != nil {
		return time.Time{}, err
	}
	r.objects, r.objectsSeen = found, time.Now()
	r.objectsDue = r.objectsSeen.Add(objectsEvery)
	return r.objectsDue, nil
}

func sameObjects(a, b []*Object) bool {
	return slices.EqualFunc(a, b, func(a, b *Object) bool {
		x, y := *a, *b
		x.planned, y.planned = planned{}, planned{}
		return reflect.DeepEqual(x, y)
	})
}
