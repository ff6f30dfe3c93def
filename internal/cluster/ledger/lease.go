package ledger

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/contain"
	"github.com/jobctl/jobctl/internal/job"
)

const (
	leasePrefix = Prefix + "leases/"

	// Expiry is how long a lease must be seen to stand still before it is taken over.
	Expiry      = 15 * time.Second
	renewEvery  = 3 * time.Second
	askEvery    = 200 * time.Millisecond
	releaseTime = 5 * time.Second
	// longestLook is the most that one look at a lease counts towards its expiry. A
	// slower one spans an outage, in which the holder could not renew either.
	longestLook = 2 * time.Second
)

// ErrDisplaced says that someone else has taken the lease.
var ErrDisplaced = errors.New("the job's lease was taken")

// A Holder is who has a lease, and what for.
type Holder struct{ Name, Purpose string }

func (h Holder) String() string { return fmt.Sprintf("%s (%s)", h.Name, h.Purpose) }

func holderOf(v *api.Variable) Holder { return Holder{v.Items["holder"], v.Items["purpose"]} }

// leasePath hashes the ID, since a path allows fewer characters than an ID does.
func leasePath(id string) string {
	sum := sha256.Sum256([]byte(id))
	return fmt.Sprintf("%s%x", leasePrefix, sum[:16])
}

// A LeaseSet says which jobs have a lease.
type LeaseSet map[[2]string]bool

// Leases picks the leases from a listing of Prefix.
func Leases(listing []*api.VariableMetadata) LeaseSet {
	set := LeaseSet{}
	for _, v := range listing {
		if strings.HasPrefix(v.Path, leasePrefix) {
			set[[2]string{v.Namespace, v.Path}] = true
		}
	}
	return set
}

// Has reports whether the job has a lease.
func (s LeaseSet) Has(k job.Key) bool {
	return len(s) > 0 && s[[2]string{k.Namespace, leasePath(k.ID)}]
}

// HolderOf returns who holds a job's lease; the zero value is nobody.
func (b *Book) HolderOf(ctx context.Context, k job.Key) (Holder, error) {
	v, err := b.client.Variable(ctx, k.Scope(), leasePath(k.ID))
	if v == nil {
		return Holder{}, err
	}
	return holderOf(v), nil
}

// A Claim asks for a lease.
type Claim struct {
	Holder
	// Seize takes the lease at once from whoever has it.
	Seize bool
	// Waiting is told whom the claim waits for.
	Waiting func(Holder)
}

// A Lease is the right to be a job's only writer. It renews itself until released.
type Lease struct {
	client *nomad.Client
	key    job.Key
	stop   context.CancelFunc
	done   chan struct{}

	// turn guards the rest. Unlike a mutex, it can be given up on while a renewal sits out an outage.
	turn    chan struct{}
	items   api.VariableItems
	counter int
	index   uint64
	renewed time.Time // when the last write that won was begun
	lost    error
}

// Acquire waits until the lease is free or has stood still for Expiry, and takes it.
func (b *Book) Acquire(ctx context.Context, k job.Key, claim Claim) (*Lease, error) {
	l := &Lease{client: b.client, key: k, done: make(chan struct{}), turn: make(chan struct{}, 1), items: api.VariableItems{
		formatItem: strconv.Itoa(format), "job": k.ID, "holder": claim.Name, "purpose": claim.Purpose, "run": rand.Text(),
	}}
	for {
		// A write that is given up halfway would leave a lease that nobody releases.
		writing, cancel := Linger(ctx, releaseTime)
		other, won, err := l.write(writing)
		cancel()
		if err != nil {
			return nil, denied("write", k.Namespace, err)
		}
		if won {
			break
		}
		l.index, err = l.awaitExpiry(ctx, other, claim)
		if err != nil {
			return nil, err
		}
	}
	renewing, stop := context.WithCancel(context.WithoutCancel(ctx))
	l.stop = stop
	go l.renew(renewing)
	return l, nil
}

// awaitExpiry watches another's lease, and returns the index at which it may be taken.
func (l *Lease) awaitExpiry(ctx context.Context, other *api.Variable, claim Claim) (uint64, error) {
	for still, waiting := time.Duration(0), time.Now(); other != nil; {
		if err := checkFormat(other.Items, l.key.Namespace, other.Path); err != nil {
			return 0, err
		}
		if claim.Seize || still >= Expiry {
			return other.ModifyIndex, nil
		}
		claim.Waiting(holderOf(other))
		began := time.Now()
		// A holder that is alive is done in a moment, so a longer wait is most likely for the expiry.
		if err := nomad.Sleep(ctx, min(max(time.Since(waiting)/4, askEvery), time.Second)); err != nil {
			return 0, err
		}
		last := other.ModifyIndex
		var err error
		if other, err = l.client.Variable(ctx, l.key.Scope(), other.Path); err != nil {
			return 0, err
		}
		still += min(time.Since(began), longestLook)
		if other != nil && other.ModifyIndex != last {
			still = 0
		}
	}
	return 0, nil
}

// write advances the counter. If it loses, it returns the lease that it found.
func (l *Lease) write(ctx context.Context) (other *api.Variable, won bool, err error) {
	began := time.Now()
	l.counter++
	items := maps.Clone(l.items)
	items["counter"] = strconv.Itoa(l.counter)
	stored, won, err := l.client.SwapVariable(ctx, l.key.Scope(), leasePath(l.key.ID), items, l.index)
	switch {
	case won:
		l.index, l.renewed = stored.ModifyIndex, began
	case stored != nil && stored.Items["run"] == items["run"]:
		// An earlier write of ours went through unanswered.
		l.index = stored.ModifyIndex
		return l.write(ctx)
	}
	return stored, won, err
}

func (l *Lease) renew(ctx context.Context) {
	defer close(l.done)
	for nomad.Sleep(ctx, renewEvery) == nil {
		// The holder's own Check reports a failure, before its next write.
		_ = contain.Call(func() error { return l.Check(ctx) })
	}
}

func (l *Lease) confirm(ctx context.Context) error {
	if l.lost != nil {
		return l.lost
	}
	other, won, err := l.write(ctx)
	switch {
	case won || err != nil:
		return err
	case other == nil:
		l.lost = fmt.Errorf("%w by another run", ErrDisplaced)
	default:
		l.lost = fmt.Errorf("%w by %s", ErrDisplaced, holderOf(other))
	}
	return l.lost
}

// Check proves that the lease is still held, so that one write may follow. It asks
// Nomad unless the lease was written a moment ago.
func (l *Lease) Check(ctx context.Context) error {
	const moment = 250 * time.Millisecond
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if l.lost == nil && time.Since(l.renewed) < moment {
		return nil
	}
	return l.confirm(ctx)
}

// Release gives the lease up, also after ctx has ended. If that fails, it expires.
func (l *Lease) Release(ctx context.Context) {
	l.stop()
	<-l.done
	if l.lost != nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseTime)
	defer cancel()
	_ = contain.Call(func() error { return l.delete(ctx) })
}

func (l *Lease) delete(ctx context.Context) error {
	path := leasePath(l.key.ID)
	other, err := l.client.DeleteVariable(ctx, l.key.Scope(), path, l.index)
	if err == nil && other != nil && other.Items["run"] == l.items["run"] {
		// A renewal that was cut short went through.
		_, err = l.client.DeleteVariable(ctx, l.key.Scope(), path, other.ModifyIndex)
	}
	return err
}

// Linger returns a context that ends a while after ctx, for a write that should be
// seen through when a run is interrupted.
func Linger(ctx context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	lingering, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		_ = nomad.Sleep(lingering, grace)
		cancel(context.Cause(ctx))
	})
	return lingering, func() { stop(); cancel(nil) }
}
