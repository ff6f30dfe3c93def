package feed

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/jobctl/jobctl/internal/cluster"
	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/contain"
)

const (
	// A busy cluster changes all the time, and each change costs a whole list.
	listEvery, listBurst = 400 * time.Millisecond, 5
	afterFailure         = time.Second
	// The lists take turns to be checked, so each is every 20 s.
	checkEvery, checkTimeout = 4 * time.Second, 8 * time.Second
)

var tables = [...]nomad.Table{
	cluster.Variables: nomad.VariableTable, cluster.Jobs: nomad.JobTable, cluster.Deployments: nomad.DeploymentTable,
	cluster.Allocations: nomad.AllocationTable, cluster.Nodes: nomad.NodeTable,
}

// A region keeps one survey current.
type region struct {
	feed *Feed
	name string
	stop context.CancelFunc

	// The Feed's mutex guards the rest.
	survey cluster.Survey
	lists  [len(tables)]list
	// silence is set while checks get no answer.
	silence error
}

// A list is how the last request for one part of a survey ended.
type list struct {
	index uint64
	err   error
	// read says that the survey has this part, if only as one that the token may not read.
	read bool
}

func (l list) forbidden() bool { return l.read && l.index == 0 && l.err == nil }

func (r *region) complete() bool {
	return !slices.ContainsFunc(r.lists[:], func(l list) bool { return !l.read })
}

func (r *region) failure() error {
	for _, l := range r.lists {
		if l.err != nil {
			return l.err
		}
	}
	return r.silence
}

// run follows the lists, and starts over whenever a check finds that it has to.
func (r *region) run(ctx context.Context) {
	for ctx.Err() == nil {
		following, stop := context.WithCancel(ctx)
		for part := range tables {
			go r.follow(following, cluster.Part(part))
		}
		for turn := 0; nomad.Sleep(ctx, checkEvery) == nil; turn++ {
			if r.outdated(ctx, cluster.Part(turn%len(tables))) {
				break
			}
		}
		stop()
	}
}

// follow reads one list whenever it changes. It leaves a forbidden one to the checks.
func (r *region) follow(ctx context.Context, part cluster.Part) {
	pace := rate.NewLimiter(rate.Every(listEvery), listBurst)
	for after := uint64(0); pace.Wait(ctx) == nil; {
		index, err := r.refresh(ctx, part, after)
		switch {
		case err == nil && index == 0:
			return
		case err == nil:
			after = index
		case after > 0:
			after = 0 // ask at once: a proxy may only have dropped an idle connection
		default:
			_ = nomad.Sleep(ctx, afterFailure)
		}
	}
}

func (r *region) refresh(ctx context.Context, part cluster.Part, after uint64) (index uint64, err error) {
	var update func(*cluster.Survey)
	err = contain.Call(func() (err error) {
		update, index, err = r.feed.cluster.Refresh(ctx, r.name, part, after)
		return err
	})
	r.feed.mu.Lock()
	defer r.feed.mu.Unlock()
	if ctx.Err() != nil {
		return 0, ctx.Err() // whoever took over may have a later list
	}
	r.lists[part].err = err
	if err == nil {
		update(&r.survey)
		r.lists[part] = list{index: index, read: true}
		r.feed.ledgerMoved = r.feed.ledgerMoved || part == cluster.Variables
	}
	r.feed.announce()
	return index, err
}

// outdated looks for what no blocking query tells: that Nomad went away without closing its
// connections and is back, that a restored snapshot has lowered a list's index, or that the
// token has lost or gained the right to read it.
func (r *region) outdated(ctx context.Context, part cluster.Part) bool {
	r.feed.mu.Lock()
	before := r.lists[part]
	r.feed.mu.Unlock()

	client := r.feed.cluster.Client
	silence := fmt.Errorf("no answer from Nomad at %s; check the network and the agent", client.Address())
	ctx, cancel := context.WithTimeoutCause(ctx, checkTimeout, silence)
	defer cancel()
	var index uint64
	err := contain.Call(func() (err error) {
		index, err = client.Index(ctx, r.name, tables[part])
		return err
	})
	if errors.Is(err, silence) {
		r.setSilence(silence)
		return false
	}
	wasSilent := r.setSilence(nil)
	switch {
	case wasSilent:
		return true
	case err != nil:
		return errors.Is(err, nomad.ErrForbidden) && before.err == nil && before.index > 0
	}
	// An empty table's index is 0 or 1, and a survey counts both as 1.
	return before.forbidden() || max(index, 1) < before.index
}

func (r *region) setSilence(silence error) (wasSilent bool) {
	r.feed.mu.Lock()
	defer r.feed.mu.Unlock()
	wasSilent = r.silence != nil
	r.silence = silence
	if wasSilent != (silence != nil) {
		r.feed.announce()
	}
	return wasSilent
}
