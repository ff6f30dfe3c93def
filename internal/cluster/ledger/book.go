package ledger

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/nomad/api"
	"golang.org/x/sync/errgroup"

	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/record"
)

// A Book reads and writes records, and caches the pages that they are on. It is
// safe for concurrent use.
type Book struct {
	client *nomad.Client

	mu      sync.Mutex
	shelves map[job.Scope]*shelf
}

// A shelf is one namespace's share of a Book, guarded by the Book's mutex.
type shelf struct {
	pages map[string]*page
	// probed says that the root page was asked for by name, and forbidden how that went.
	probed, forbidden bool
	queue             []*change
	writing           bool
}

// NewBook returns a Book with nothing cached.
func NewBook(client *nomad.Client) *Book {
	return &Book{client: client, shelves: map[job.Scope]*shelf{}}
}

func (b *Book) shelf(s job.Scope) *shelf {
	if b.shelves[s] == nil {
		b.shelves[s] = &shelf{pages: map[string]*page{}}
	}
	return b.shelves[s]
}

func (sh *shelf) page(path string) *page {
	if p := sh.pages[path]; p != nil {
		return p
	}
	return &page{path: path}
}

// find returns the page that has the job's record, or would take it.
func (sh *shelf) find(k job.Key) (*page, error) {
	for p := sh.page(rootPage); ; p = sh.page(p.next(k.ID)) {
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
	if sh := b.shelf(s); sh.page(from.path).index <= max(from.index, found.index) {
		sh.pages[from.path] = found
	}
}

func (b *Book) cached(s job.Scope, path string) *page {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.shelf(s).page(path)
}

func (b *Book) newest(s job.Scope) (index uint64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, p := range b.shelf(s).pages {
		index = max(index, p.index)
	}
	return index
}

func (b *Book) read(ctx context.Context, s job.Scope, path string) error {
	from := b.cached(s, path)
	v, err := b.client.Variable(ctx, s, path)
	if err == nil {
		b.keep(s, from, pageOf(path, v))
	}
	return err
}

// Cached returns a record as of the last Sync, Fetch or Update.
func (b *Book) Cached(k job.Key) (record.Record, error) {
	b.mu.Lock()
	p, err := b.shelf(k.Scope()).find(k)
	b.mu.Unlock()
	if err != nil {
		return record.Record{}, err
	}
	return p.record(k.Namespace, k.ID)
}

// Fetch returns a record as it is now, and whether someone holds the job's lease.
// A token that may not read the ledger finds no record: see Forbidden.
func (b *Book) Fetch(ctx context.Context, k job.Key) (r record.Record, leased bool, err error) {
	if home := b.home(k); len(home) > len(rootPage)+shallow {
		if r, leased, err := b.fetchFrom(ctx, k, home); err != nil || !r.Equal(record.Record{}) {
			return r, leased, err
		}
	}
	// The listing is later than all that is cached by now, even if a restore has lowered its index.
	known := b.newest(k.Scope())
	listing, index, err := b.client.ListVariables(ctx, k.Scope(), Prefix, 0)
	if err != nil && !errors.Is(err, nomad.ErrForbidden) {
		return record.Record{}, false, err
	}
	stale := b.compare(k.Scope(), listing, max(index, known))[k.Scope()]
	for p := (&page{path: rootPage}); ; p = (&page{path: p.next(k.ID)}) {
		if stale[p.path] {
			if err := b.read(ctx, k.Scope(), p.path); err != nil {
				return record.Record{}, false, err
			}
		}
		p = b.cached(k.Scope(), p.path)
		if _, ok := p.items[jobItem+k.ID]; ok || !p.full() {
			break
		}
	}
	r, err = b.Cached(k)
	return r, Leases(listing).Has(k), err
}

// shallow is how deep a page may lie before a listing of the whole ledger costs more
// than asking for that page and the lease apart.
const shallow = 4

// home returns the path of the cached page that has the job's record, or "".
func (b *Book) home(k job.Key) string {
	b.mu.Lock()
	defer b.mu.Unlock()
	if p, err := b.shelf(k.Scope()).find(k); err == nil && p.items[jobItem+k.ID] != "" {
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

// Sync brings the cache in line with a listing of Prefix, taken in scope at index.
func (b *Book) Sync(ctx context.Context, scope job.Scope, listing []*api.VariableMetadata, index uint64) error {
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(8)
	for s, paths := range b.compare(scope, listing, index) {
		for path := range paths {
			g.Go(func() error { return b.read(ctx, s, path) })
		}
	}
	return g.Wait()
}

// compare forgets the pages that were deleted, and returns those to read again.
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
		cached := b.shelf(s).page(v.Path)
		listed[cached] = true
		if v.ModifyIndex != cached.index && index >= cached.index {
			if stale[s] == nil {
				stale[s] = map[string]bool{}
			}
			stale[s][v.Path] = true
		}
	}
	for s, sh := range b.shelves {
		if s != scope && (s.Region != scope.Region || scope.Namespace != nomad.AllNamespaces) {
			continue
		}
		for path, p := range sh.pages {
			if !listed[p] && p.index <= index {
				delete(sh.pages, path)
			}
		}
	}
	return stale
}

// Forbidden reports whether the token may not read a namespace's ledger. Nomad's
// list does not tell that from an empty one, so an empty one costs a request, once.
func (b *Book) Forbidden(ctx context.Context, s job.Scope) (bool, error) {
	b.mu.Lock()
	sh := b.shelf(s)
	found, probed, forbidden := sh.page(rootPage).index > 0, sh.probed, sh.forbidden
	b.mu.Unlock()
	if found || probed {
		return !found && forbidden, nil
	}
	_, err := b.client.Variable(ctx, s, rootPage)
	if forbidden = errors.Is(err, nomad.ErrForbidden); err != nil && !forbidden {
		return false, err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	sh.probed, sh.forbidden = true, forbidden
	return forbidden, nil
}

// Keys returns the jobs of a region that have a cached record, and an error for each
// page that cannot be read.
func (b *Book) Keys(region string) (keys []job.Key, unreadable []error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for s, sh := range b.shelves {
		if s.Region != region {
			continue
		}
		for _, p := range sh.pages {
			if err := p.check(s.Namespace); err != nil {
				unreadable = append(unreadable, err)
				continue
			}
			for item := range p.items {
				id, isJob := strings.CutPrefix(item, jobItem)
				k := job.Key{Region: region, Namespace: s.Namespace, ID: id}
				// A page whose parent was deleted is no part of the tree.
				if home, _ := sh.find(k); isJob && home == p {
					keys = append(keys, k)
				}
			}
		}
	}
	return keys, unreadable
}
