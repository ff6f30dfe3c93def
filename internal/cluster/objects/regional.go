package objects

import (
	"context"
	"fmt"
	"time"

	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/object"
)

// regional is what a Store needs to reach its region.
type regional struct {
	client *nomad.Client
	region string
}

// compare returns the fields that differ. It fails if the servers are too old for one of want.
func (r regional) compare(ctx context.Context, live, want object.Fields, releases object.Releases) (object.Difference, error) {
	changes := object.Changes(live, want)
	if len(changes) == 0 {
		return object.Difference{}, nil
	}
	servers, err := r.client.Servers(ctx, r.region)
	if err != nil {
		return object.Difference{}, err
	}
	return object.Difference{Changes: changes}, releases.Check(want, servers)
}

func eachLive[T any](all []T, live func(T) *object.Live) []*object.Live {
	converted := make([]*object.Live, len(all))
	for i, one := range all {
		converted[i] = live(one)
	}
	return converted
}

// readBack returns what a write has stored. With ACLs on, a cluster-wide object is written in the
// authoritative region, from which the others copy it a moment later.
func readBack(ctx context.Context, s Store, want *object.Object) (live *object.Live, err error) {
	var differs bool
	err = waitFor(ctx, copyPatience, func() (bool, error) {
		live, err = s.Read(ctx, want.Key, want)
		if live == nil {
			return false, err
		}
		difference, err := s.Compare(ctx, want, live)
		differs = len(difference.Changes) > 0
		return !differs, err
	})
	if err == nil && (live == nil || differs) {
		err = fmt.Errorf("the %s was written, but Nomad stores something else; a server may be too old for one of its settings, or someone else writes it. See `jobctl plan`", want.Kind.Noun())
	}
	return live, err
}

const copyPatience = 5 * time.Second

// waitFor asks until done says yes or fails, or patience is used up, which is no error.
func waitFor(ctx context.Context, patience time.Duration, done func() (bool, error)) error {
	deadline := time.Now().Add(patience)
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		if ok, err := done(); ok || err != nil || time.Now().After(deadline) {
			return err
		}
		if err := nomad.Sleep(ctx, pause); err != nil {
			return err
		}
	}
}
