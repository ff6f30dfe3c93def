package ledger

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/nomad/api"
	"golang.org/x/sync/errgroup"

	"github.com/jobctl/jobctl/internal/cluster/cache"
	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/contain"
	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/record"
)

// A Book reads and writes records, and caches the pages that they are on. It is
// safe for concurrent use.
type Book struct {
	client *nomad.Client

	mu    sync.Mutex
	trees map[job.Scope]*tree

	forbidden cache.Map[job.Scope, bool]
	freezes   freezeCopies
}

// A tree is the cached pages of one namespace, and the changes that wait to be
// written to them. The Book's mutex guards it.
type tree struct {
	pages   map[string]*page
	queue   []*change
	writing bool
}

// NewBook returns a Book with nothing cached.
func NewBook(client *nomad.Client) *Book {
	return &Book{client: client, trees: map[job.Scope]*tree{}}
}

func (b *Book) tree(s job.Scope) *tree {
	if b.trees[s] == nil {
		b.trees[s] = &tree{pages: map[string]*page{}}
	}
	return b.trees[s]
}

func (t *tree) page(path string) *page {
	if p := t.pages[path]; p != nil {
		return p
	}
	return &page{path: path}
}

// find returns the page that has the job's record, or would take it.
func (t *tree) find(k job.Key) (*page, error) {
	for p := t.page(rootPage); ; p = t.page(p.next(k.ID)) {
		if err := p.check(k.Namespace); err != nil {
			return nil, err
		}
		if _, ok := p.items[jobItem+k.ID]; ok || !p.full() {
			return p, nil
		}
	}
}

// keep caches what a request found in place of the page that it started from, unless a
// later one has come in meanwhile. The index falls when the cluster is restored from a snapshot.
func (b *Book) keep(s job.Scope, from, found *page) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if t := b.tree(s); t.page(from.path).index <= max(from.index, found.index) {
		t.pages[from.path] = found
	}
}

func (b *Book) cached(s job.Scope, path string) *page {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.tree(s).page(path)
}

// newest returns the highest index of the cached pages in a scope.
func (b *Book) newest(scope job.Scope) (index uint64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for s, t := range b.trees {
		if within(s, scope) {
			for _, p := range t.pages {
				index = max(index, p.index)
			}
		}
	}
	return index
}

func within(s, scope job.Scope) bool {
	return s == scope || (s.Region == scope.Region && scope.Namespace == nomad.AllNamespaces)
}

func (b *Book) read(ctx context.Context, s job.Scope, path string) error {
	from := b.cached(s, path)
	v, err := b.client.Variable(ctx, s, path)
	if err == nil {
		b.keep(s, from, pageOf(path, v))
	}
	return err
}

func (b *Book) find(k job.Key) (*page, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.tree(k.Scope()).find(k)
}

// Cached returns a record as of the last Load, Fetch or Update.
func (b *Book) Cached(k job.Key) (record.Record, error) {
	p, err := b.find(k)
	if err != nil {
		return record.Record{}, err
	}
	return p.record(k.Namespace, k.ID)
}

// Fetch returns a record as it is now, and whether someone holds the job's lease.
// A token that may not read the ledger finds no record: see CheckReadable.
func (b *Book) Fetch(ctx context.Context, k job.Key) (r record.Record, leased bool, err error) {
	if home := b.home(k); len(home) > len(rootPage)+shallow {
		if r, leased, err := b.fetchFrom(ctx, k, home); err != nil || !r.Equal(record.Record{}) {
			return r, leased, err
		}
	}
	wasReadable := b.newest(k.Scope()) > 0
	leases, _, err := b.LoadFor(ctx, k.Scope(), []job.Key{k}, 0)
	// A token that could read the ledger has expired, which is no reason to forget the records.
	if err != nil && (wasReadable || !errors.Is(err, nomad.ErrForbidden)) {
		return record.Record{}, false, err
	}
	r, err = b.Cached(k)
	return r, leases.Has(k), err
}

// readWayTo reads the stale pages from the root to a job's record, and strikes them off.
func (b *Book) readWayTo(ctx context.Context, k job.Key, stale map[string]bool) error {
	for path := rootPage; ; {
		if stale[path] {
			if err := b.read(ctx, k.Scope(), path); err != nil {
				return err
			}
			delete(stale, path)
		}
		p := b.cached(k.Scope(), path)
		if _, ok := p.items[jobItem+k.ID]; ok || !p.full() {
			return nil
		}
		path = p.next(k.ID)
	}
}

// shallow is how deep a page may lie before a listing of the whole ledger costs more
// than asking for that page and the lease apart.
const shallow = 4

// home returns the path of the cached page that has the job's record, or "".
func (b *Book) home(k job.Key) string {
	if p, err := b.find(k); err == nil && p.items[jobItem+k.ID] != "" {
		return p.path
	}
	return ""
}

// fetchFrom is Fetch for a record whose page is known, since a record never moves.
func (b *Book) fetchFrom(ctx context.Context, k job.Key, path string) (r record.Record, leased bool, err error) {
	lease, err := b.client.Variable(ctx, k.Scope(), leasePath(k.ID))
	if err != nil {
		return record.Record{}, false, err
	}
	listing, _, err := b.client.ListVariables(ctx, k.Scope(), path, 0)
	if err != nil {
		return record.Record{}, false, err
	}
	index := b.cached(k.Scope(), path).index
	if !slices.ContainsFunc(listing, func(v *api.VariableMetadata) bool { return v.Path == path && v.ModifyIndex == index }) {
		if err := b.read(ctx, k.Scope(), path); err != nil {
			return record.Record{}, false, err
		}
	}
	r, err = b.Cached(k)
	return r, lease != nil, err
}

// Load brings the cache up to date for a scope, which may be all namespaces, and returns
// its leases and the index of the list. Given that index as after, it waits for a change.
func (b *Book) Load(ctx context.Context, scope job.Scope, after uint64) (LeaseSet, uint64, error) {
	l, err := b.list(ctx, scope, after)
	if err != nil {
		return nil, 0, err
	}
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(8)
	for s, paths := range l.stale {
		for path := range paths {
			g.Go(func() (err error) {
				defer contain.Panic(&err)
				return b.read(ctx, s, path)
			})
		}
	}
	return l.leases, l.index, g.Wait()
}

// LoadFor is Load for the records of some jobs in the scope.
func (b *Book) LoadFor(ctx context.Context, scope job.Scope, keys []job.Key, after uint64) (LeaseSet, uint64, error) {
	l, err := b.list(ctx, scope, after)
	for _, k := range keys {
		if err == nil {
			err = b.readWayTo(ctx, k, l.stale[k.Scope()])
		}
	}
	if err != nil {
		return nil, 0, err
	}
	return l.leases, l.index, nil
}

// A listed is what one listing of the ledger has shown.
type listed struct {
	leases LeaseSet
	// stale holds the paths of the pages that differ from the cache.
	stale map[job.Scope]map[string]bool
	index uint64
}

func (b *Book) list(ctx context.Context, scope job.Scope, after uint64) (listed, error) {
	known := b.newest(scope)
	listing, index, err := b.client.ListVariables(ctx, scope, Prefix, after)
	if err != nil {
		return listed{}, err
	}
	b.freezes.note(scope, listing)
	return listed{Leases(listing), b.compare(scope, listing, max(index, known)), index}, nil
}

// compare forgets the pages that were deleted, and returns those to read again. A page
// above index was cached after the listing was taken, and is left alone. A restored snapshot
// lowers Nomad's index, so pass no less than what was newest before the listing was asked for.
func (b *Book) compare(scope job.Scope, listing []*api.VariableMetadata, index uint64) map[job.Scope]map[string]bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	stale := map[job.Scope]map[string]bool{}
	listed := map[*page]bool{}
	for _, v := range listing {
		if !isPage(v.Path) {
			continue
		}
		s := job.Scope{Region: scope.Region, Namespace: v.Namespace}
		cached := b.tree(s).page(v.Path)
		listed[cached] = true
		if v.ModifyIndex != cached.index && index >= cached.index {
			if stale[s] == nil {
				stale[s] = map[string]bool{}
			}
			stale[s][v.Path] = true
		}
	}
	for s, t := range b.trees {
		if !within(s, scope) {
			continue
		}
		for path, p := range t.pages {
			if !listed[p] && p.index <= index {
				delete(t.pages, path)
			}
		}
	}
	return stale
}

// Forbidden reports whether the token may not read a namespace's ledger. Nomad's
// list does not tell that from an empty one, so an empty one costs a request.
func (b *Book) Forbidden(ctx context.Context, s job.Scope) (bool, error) {
	const life = 10 * time.Second // tokens are replaced, and policies change
	if b.cached(s, rootPage).index > 0 {
		return false, nil
	}
	return b.forbidden.Get(ctx, s, cache.For[bool](life), func() (bool, error) {
		_, err := b.client.Variable(ctx, s, rootPage)
		if errors.Is(err, nomad.ErrForbidden) {
			return true, nil
		}
		return false, err
	})
}

// CheckReadable is Forbidden as an error, for a caller whose answer rests on a record.
func (b *Book) CheckReadable(ctx context.Context, s job.Scope) error {
	forbidden, err := b.Forbidden(ctx, s)
	if forbidden {
		return denied("read", s.Namespace, nomad.ErrForbidden)
	}
	return err
}

// Keys returns the jobs of a region that have a cached record, and an error for each
// page that cannot be read.
func (b *Book) Keys(region string) (keys []job.Key, unreadable []error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for s, t := range b.trees {
		if s.Region != region {
			continue
		}
		for _, p := range t.pages {
			if err := p.check(s.Namespace); err != nil {
				unreadable = append(unreadable, err)
				continue
			}
			for item := range p.items {
				id, isJob := strings.CutPrefix(item, jobItem)
				k := job.Key{Region: region, Namespace: s.Namespace, ID: id}
				// A page whose parent was deleted is no part of the tree.
				if home, _ := t.find(k); isJob && home == p {
					keys = append(keys, k)
				}
			}
		}
	}
	return keys, unreadable
}
