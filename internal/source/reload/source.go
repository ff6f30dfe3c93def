package reload

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/loaded"
	"github.com/jobctl/jobctl/internal/object"
	"github.com/jobctl/jobctl/internal/ptr"
	"github.com/jobctl/jobctl/spec"
)

// A Source is the latest state of a project. It is safe for concurrent use.
type Source struct {
	load    func(context.Context) (diff.Source, error)
	changed func(diff.Source)

	loading sync.Mutex
	latest  atomic.Pointer[diff.Source]
}

// New starts from first, and calls changed whenever load gives something else.
// Without load nothing ever changes.
func New(first diff.Source, load func(context.Context) (diff.Source, error), changed func(diff.Source)) *Source {
	s := &Source{load: load, changed: changed}
	s.latest.Store(&first)
	return s
}

// Current returns what was last loaded.
func (s *Source) Current() diff.Source { return *s.latest.Load() }

// Reload loads the project at once.
func (s *Source) Reload(ctx context.Context) (diff.Source, error) {
	if s.load == nil {
		return s.Current(), nil
	}
	s.loading.Lock()
	defer s.loading.Unlock()
	fresh, err := s.load(ctx)
	if err == nil && !sameSource(*s.latest.Swap(&fresh), fresh) {
		s.changed(fresh)
	}
	return fresh, err
}

// Poll reloads until ctx ends, and tells of each new error once. A project that is
// slow to load is loaded less often, so that an idle monitor stays cheap.
func (s *Source) Poll(ctx context.Context, every time.Duration, failed func(error)) {
	const restPerWork = 200
	every = cmp.Or(every, 2*time.Second)
	told := ""
	for pause := every; s.load != nil && nomad.Sleep(ctx, pause) == nil; {
		began := time.Now()
		_, err := s.Reload(ctx)
		pause = max(every, min(restPerWork*time.Since(began), 2*time.Minute))
		switch {
		case err == nil:
			told = ""
		case ctx.Err() == nil && err.Error() != told:
			told = err.Error()
			failed(fmt.Errorf("cannot load the project again: %w", err))
		}
	}
}

func sameSource(a, b diff.Source) bool {
	if a.Project == nil || b.Project == nil {
		return a.Project == b.Project
	}
	p, q := a.Project, b.Project
	return a.Commit == b.Commit && sameObjects(p, q) && p.Name == q.Name && slices.Equal(p.Sensitive, q.Sensitive) &&
		reflect.DeepEqual(p.Errors, q.Errors) && reflect.DeepEqual(p.Warnings, q.Warnings) &&
		slices.EqualFunc(p.Specs, q.Specs, func(x, y *spec.Spec) bool {
			return x.File == y.File && x.Hash() == y.Hash() && reflect.DeepEqual(x.Settings, y.Settings)
		})
}

// sameObjects goes by when each file was saved, since a Variable's may have no hash.
func sameObjects(p, q *spec.Project) bool {
	x, y := ptr.Value(loaded.Of(p).Objects), ptr.Value(loaded.Of(q).Objects)
	return reflect.DeepEqual(x.Files, y.Files) && slices.EqualFunc(x.Objects, y.Objects, func(a, b *object.Object) bool {
		return a.Key == b.Key && a.Hash == b.Hash
	})
}
