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
	afterFailure = time.Second
	// The lists take turns to be checked, so each is every 20 s.
	checkEvery, checkTimeout = 4 * time.Second, 8 * time.Second
	// A rollout must not wait for minutes on a query that a proxy has swallowed, so the short
	// lists of a close survey start anew after this many checks.
	closeTurns = 7
)

var tables = [...]nomad.Table{
	cluster.Variables: nomad.VariableTable, cluster.Jobs: nomad.JobTable, cluster.Deployments: nomad.DeploymentTable,
	cluster.Allocations: nomad.AllocationTable, cluster.Nodes: nomad.NodeTable, cluster.Evaluations: nomad.EvaluationTable,
}

// A region keeps one survey current.
type region struct {
	feed    *Feed
	subject cluster.Subject
	stop    context.CancelFunc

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
	return !slices.ContainsFunc(r.subject.Parts(), func(p cluster.Part) bool { return !r.lists[p].read })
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
	for parts := r.subject.Parts(); ctx.Err() == nil; {
		following, stop := context.WithCancel(ctx)
		for _, part := range parts {
			go r.follow(following, part)
		}
		for turn := 0; nomad.Sleep(ctx, checkEvery) == nil; turn++ {
			if (len(r.subject.Jobs) > 0 && turn == closeTurns) || r.outdated(ctx, parts[turn%len(parts)]) {
				break
			}
		}
		stop()
	}
}

// follow reads one list whenever it changes. It leaves a forbidden one to the checks.
func (r *region) follow(ctx context.Context, part cluster.Part) {
	pace := newPace(r.subject, part)
	for after := uint64(0); pace.limiter.Wait(ctx) == nil; {
		listing, err := r.refresh(ctx, part, after)
		switch {
		case err == nil && listing.Index == 0:
			return
		case err == nil:
			after = listing.Index
			pace.limiter.SetLimit(rate.Every(pace.after(listing, time.Now())))
		case after > 0:
			after = 0 // ask at once: a proxy may only have dropped an idle connection
		default:
			_ = nomad.Sleep(ctx, afterFailure)
		}
	}
}

func (r *region) refresh(ctx context.Context, part cluster.Part, after uint64) (listing cluster.Listing, err error) {
	err = contain.Call(func() (err error) {
		listing, err = r.feed.cluster.List(ctx, r.subject, part, after)
		return err
	})
	r.feed.mu.Lock()
	defer r.feed.mu.Unlock()
	if ctx.Err() != nil {
		return listing, ctx.Err() // whoever took over may have a later list
	}
	r.lists[part].err = err
	if err == nil {
		listing.Into(&r.survey)
		r.lists[part] = list{index: listing.Index, read: true}
		r.feed.ledgerMoved = r.feed.ledgerMoved || part == cluster.Variables
	}
	r.feed.announce()
	return listing, err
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
		index, err = client.Index(ctx, r.subject.Region, tables[part])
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
