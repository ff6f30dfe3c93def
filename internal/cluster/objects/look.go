package objects

import (
	"context"
	"errors"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/jobctl/jobctl/internal/cluster/ledger"
	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/contain"
	"github.com/jobctl/jobctl/internal/object"
)

// A Region is the way to one region's objects and their records. It is safe for concurrent use.
type Region struct {
	Stores map[object.Kind]Store
	Ledger *ledger.Objects

	mu sync.Mutex
	// compared keeps a watcher from reading and decrypting the same pair again and again.
	compared map[object.Key]comparison
}

type comparison struct {
	want  *object.Object
	state object.State
}

// NewRegion returns a Region with nothing cached.
func NewRegion(client *nomad.Client, name string) *Region {
	return &Region{Stores: Stores(client, name), Ledger: ledger.NewObjects(client, name), compared: map[object.Key]comparison{}}
}

// A Listing is what the lists of some kinds have shown.
type Listing map[object.Key]*object.Live

// List lists some kinds. Load the Ledger first, so that no record is newer than its object.
// A kind that cannot be listed is left out: reading its objects tells why.
func (r *Region) List(ctx context.Context, kinds map[object.Kind]bool) (Listing, error) {
	var mu sync.Mutex
	listing := Listing{}
	g, ctx := errgroup.WithContext(ctx)
	for kind := range kinds {
		g.Go(func() (err error) {
			defer contain.Panic(&err)
			listed, err := r.Stores[kind].List(ctx)
			if errors.Is(err, nomad.ErrUnavailable) || errors.Is(err, nomad.ErrConnection) {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			for _, live := range listed {
				listing[live.Key] = live
			}
			return context.Cause(ctx)
		})
	}
	return listing, g.Wait()
}

// proven reports whether a record shows that a listed object still equals the declared one.
func proven(want *object.Object, r object.Record, listed *object.Live) bool {
	return listed != nil && want.Hash != "" && r.Hash == want.Hash && r.Index == listed.Index && r.Created == listed.Created
}

// Look finds out how an object differs, with as few requests as the listing and the record
// allow. It decrypts the file of an object that Nomad lacks only if thorough.
func (r *Region) Look(ctx context.Context, listing Listing, want *object.Object, thorough bool) (s object.State, err error) {
	defer contain.Panic(&err)
	if s.Record, err = r.Ledger.Record(want.Key); err != nil {
		return s, err
	}
	s.Live = listing[want.Key]
	if proven(want, s.Record, s.Live) {
		return s, nil
	}
	if known, ok := r.recall(want, s.Live); ok {
		known.Record = s.Record
		return trusting(want, known), nil
	}
	if s.Live == nil || s.Live.Body == nil {
		if err := r.read(ctx, want, &s); err != nil {
			return s, err
		}
	}
	if _, err := r.compare(ctx, want, &s, thorough || s.Live != nil); err != nil {
		return s, err
	}
	r.remember(want, s)
	return trusting(want, s), nil
}

// trusting takes a volume's secrets, which Nomad never shows, to be right unless its file has
// changed since it was applied.
func trusting(want *object.Object, s object.State) object.State {
	if want.Kind == object.Volume && (s.Record.Index == 0 || s.Record.Hash == want.Hash) {
		s.Unknown = false
	}
	return s
}

// LookAgain reads the record and the object as they are now. It also returns the object to write.
func (r *Region) LookAgain(ctx context.Context, want *object.Object) (s object.State, decrypted *object.Object, err error) {
	defer contain.Panic(&err)
	if err := r.Ledger.Load(ctx); err != nil {
		return s, nil, err
	}
	if s.Record, err = r.Ledger.Record(want.Key); err != nil {
		return s, nil, err
	}
	if err := r.read(ctx, want, &s); err != nil {
		return s, nil, err
	}
	if proven(want, s.Record, s.Live) {
		return s, want, nil
	}
	decrypted, err = r.compare(ctx, want, &s, true)
	return trusting(want, s), decrypted, err
}

func (r *Region) read(ctx context.Context, want *object.Object, s *object.State) error {
	live, err := r.Stores[want.Kind].Read(ctx, want.Key, want)
	if errors.Is(err, nomad.ErrForbidden) {
		s.Unread = err
		return nil
	}
	s.Live = live
	return err
}

func (r *Region) compare(ctx context.Context, want *object.Object, s *object.State, decrypt bool) (_ *object.Object, err error) {
	store := r.Stores[want.Kind]
	if s.Unread != nil {
		return want, nil
	}
	if decrypter, ok := store.(Decrypter); ok && decrypt {
		if decrypted, err := decrypter.Decrypt(ctx, want); err != nil {
			s.Sealed = err
		} else {
			want = decrypted
		}
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	s.Difference, err = store.Compare(ctx, want, s.Live)
	return want, err
}

func (r *Region) recall(want *object.Object, listed *object.Live) (object.State, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	c, ok := r.compared[want.Key]
	sameFile := ok && (c.want == want || (want.Hash != "" && c.want.Hash == want.Hash))
	return c.state, sameFile && listed != nil && c.state.Index() == listed.Index
}

func (r *Region) remember(want *object.Object, s object.State) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if s.Live == nil || s.Unread != nil {
		delete(r.compared, want.Key)
		return
	}
	s.Live = &object.Live{Key: s.Live.Key, Index: s.Live.Index, Created: s.Live.Created} // and none of its secrets
	r.compared[want.Key] = comparison{want, s}
}

// RefuseDelete says why an object must not be pruned, or returns "".
func (r *Region) RefuseDelete(ctx context.Context, live *object.Live) (string, error) {
	if guard, ok := r.Stores[live.Kind].(DeleteGuard); ok {
		return guard.RefuseDelete(ctx, live)
	}
	return "", nil
}
