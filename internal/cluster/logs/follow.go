package logs

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/contain"
	"github.com/jobctl/jobctl/internal/job/health"
	"github.com/jobctl/jobctl/internal/text/redact"
)

const (
	lookEvery = time.Second
	// lastWords is how long a log stays open after its allocation has ended.
	lastWords = 5 * time.Second
	// mostOpen leaves some of a client's connections for its other requests.
	mostOpen = 40
)

// A follower has one goroutine for each open log.
type follower struct {
	*Reader
	ctx     context.Context
	fail    context.CancelCauseFunc
	running sync.WaitGroup
	open    atomic.Int32
	// earlier holds the allocations of the first look, and whether each was current.
	earlier map[string]bool
	logs    map[Source]*followed
	crowded bool
}

// followed is a log that has been opened.
type followed struct {
	ending atomic.Bool
	stop   context.CancelFunc
}

// Follow passes on the last lines of each log and then the new ones, also of the allocations
// and runs that start later, until ctx ends.
func (r *Reader) Follow(ctx context.Context) error {
	l, err := r.firstLook(ctx)
	if err != nil {
		return err
	}
	f := &follower{Reader: r, earlier: map[string]bool{}, logs: map[Source]*followed{}}
	f.ctx, f.fail = context.WithCancelCause(ctx)
	defer f.running.Wait()
	defer f.fail(nil)
	for _, a := range l.all {
		if len(startedTasks(a)) > 0 {
			f.earlier[a.ID] = false
		}
	}
	for _, a := range l.current {
		f.earlier[a.ID] = true
	}
	for away := false; ; {
		if err == nil {
			f.update(l)
		}
		if nomad.Sleep(f.ctx, lookEvery) != nil {
			return context.Cause(f.ctx)
		}
		l, err = r.look(f.ctx)
		outage := errors.Is(err, nomad.ErrUnavailable)
		if err != nil && !outage {
			return err
		}
		if outage && !away {
			r.warn("%v; trying again", err)
		}
		away = outage
	}
}

// update opens the logs that are new, and ends those of the allocations that have ended.
func (f *follower) update(l look) {
	alive := map[string]bool{}
	for _, a := range l.all {
		alive[a.ID] = a.Alive()
		current, earlier := f.earlier[a.ID]
		if earlier && !current {
			continue
		}
		last := MostLines
		if earlier {
			last = f.Last
		}
		for _, s := range f.sources([]health.Alloc{a}) {
			if f.logs[s] == nil && f.hasRoom() {
				f.start(s, last, a.Alive(), l.mask)
			}
		}
	}
	for s, log := range f.logs {
		if !alive[s.Allocation] && !log.ending.Swap(true) {
			time.AfterFunc(lastWords, log.stop)
		}
	}
}

func (f *follower) hasRoom() bool {
	if f.open.Load() < mostOpen {
		return true
	}
	if !f.crowded {
		f.warn("only %d logs are followed at a time, and the others wait; choose fewer with --task or --stderr", mostOpen)
	}
	f.crowded = true
	return false
}

func (f *follower) start(s Source, last int, alive bool, mask *redact.Redactor) {
	ctx, stop := context.WithCancel(f.ctx)
	log := &followed{stop: stop}
	log.ending.Store(!alive)
	f.logs[s] = log
	f.open.Add(1)
	f.running.Go(func() {
		defer f.open.Add(-1)
		defer stop()
		if err := contain.Call(func() error { return f.read(ctx, s, log, last, mask) }); err != nil {
			f.fail(err)
		}
	})
}

// read opens a log again whenever it breaks off. It returns what no other log would get past.
func (f *follower) read(ctx context.Context, s Source, log *followed, last int, mask *redact.Redactor) error {
	c := &cursor{
		client: f.Client, scope: f.Key.Scope(), log: s.log(), redactor: mask, last: last,
		lines: func(lines []string) { f.emit(s, lines) },
		gap:   func() { f.warnOf(s, errGap) },
	}
	for warned := false; ; {
		err := c.follow(ctx)
		switch {
		case ctx.Err() != nil:
			return nil
		case errors.Is(err, nomad.ErrForbidden):
			return err
		case err != nil && !warned:
			f.warnOf(s, err)
			warned = true
		}
		if nomad.Sleep(ctx, 2*lookEvery) != nil || log.ending.Load() {
			return nil
		}
	}
}
