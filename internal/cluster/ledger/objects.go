package ledger

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/hashicorp/nomad/api"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/object"
)

// The records of objects have pages of their own, which the first release does not read. A
// run reads them all, so they form a row and not a tree: a new record goes into the first
// page that is not marked full.
const (
	objectPages = Prefix + "objects-"
	// objectRoom is what a record is given beside its names.
	objectRoom = 420
)

// Objects reads and writes the records of one region's objects, and caches their pages. It is
// safe for concurrent use.
type Objects struct {
	client *nomad.Client
	region string
	// turn lets one Load or Update at a time replace pages, so that no old page follows a new one.
	turn *semaphore.Weighted

	mu    sync.Mutex
	pages map[pageKey]*page
}

type pageKey struct {
	namespace string
	number    int
}

func (k pageKey) path() string { return objectPages + strconv.Itoa(k.number) }

// NewObjects returns an Objects with nothing cached.
func NewObjects(client *nomad.Client, region string) *Objects {
	return &Objects{client: client, region: region, turn: semaphore.NewWeighted(1)}
}

func (o *Objects) scope(namespace string) job.Scope {
	return job.Scope{Region: o.region, Namespace: namespace}
}

// cached returns a map that never changes.
func (o *Objects) cached() map[pageKey]*page {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.pages
}

func (o *Objects) keep(pages map[pageKey]*page) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.pages = pages
}

// Load brings the cache up to date. A token finds no record where it may not read the ledger.
func (o *Objects) Load(ctx context.Context) error {
	if err := o.turn.Acquire(ctx, 1); err != nil {
		return context.Cause(ctx)
	}
	defer o.turn.Release(1)
	listing, _, err := o.client.ListVariables(ctx, o.scope(nomad.AllNamespaces), objectPages, 0)
	if err != nil && !errors.Is(err, nomad.ErrForbidden) {
		return err
	}
	var mu sync.Mutex
	before, pages := o.cached(), map[pageKey]*page{}
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(8)
	for _, v := range listing {
		number, err := strconv.Atoi(strings.TrimPrefix(v.Path, objectPages))
		k := pageKey{v.Namespace, number}
		if err != nil || k.path() != v.Path {
			continue
		}
		g.Go(func() error {
			p, err := o.current(ctx, before[k], v)
			mu.Lock()
			defer mu.Unlock()
			pages[k] = p
			return err
		})
	}
	if err := g.Wait(); err != nil {
		return err
	}
	o.keep(pages)
	return nil
}

func (o *Objects) current(ctx context.Context, cached *page, listed *api.VariableMetadata) (*page, error) {
	if cached != nil && cached.index == listed.ModifyIndex {
		return cached, nil
	}
	v, err := o.client.Variable(ctx, o.scope(listed.Namespace), listed.Path)
	if errors.Is(err, nomad.ErrForbidden) {
		err = nil
	}
	return pageOf(listed.Path, v), err
}

func itemOf(k object.Key) string { return string(k.Kind) + ":" + k.Name }

// keyOf is false for an item that is no record, or is one of a later release's kind.
func keyOf(namespace, item string) (object.Key, bool) {
	kind, name, _ := strings.Cut(item, ":")
	k := object.Key{Kind: object.Kind(kind), Name: name}
	if k.Kind.Namespaced() {
		k.Namespace = namespace
	}
	return k, slices.Contains(object.Kinds, k.Kind) && k.Scope("").Namespace == namespace
}

// homeOf returns the page that has an object's record, or would take it.
func homeOf(pages map[pageKey]*page, k object.Key) (pageKey, error) {
	namespace, item := k.Scope("").Namespace, itemOf(k)
	home := pageKey{namespace, -1}
	for at, p := range pages {
		if at.namespace != namespace {
			continue
		}
		if err := p.check(namespace); err != nil {
			return at, err
		}
		if p.items[item] != "" && (home.number < 0 || at.number < home.number) {
			home = at
		}
	}
	if home.number >= 0 {
		return home, nil
	}
	home.number = 0
	for pages[home] != nil && pages[home].full() {
		home.number++
	}
	return home, nil
}

func (p *page) objectRecord(namespace string, k object.Key) (r object.Record, err error) {
	if p == nil || p.items[itemOf(k)] == "" {
		return r, nil
	}
	decoder := json.NewDecoder(strings.NewReader(p.items[itemOf(k)]))
	decoder.DisallowUnknownFields() // the next write would drop them
	if err := decoder.Decode(&r); err != nil {
		return object.Record{}, fmt.Errorf("%w: the item %q of the Variable %s in namespace %s is damaged or from a newer jobctl (%w); upgrade jobctl, or fix or remove that item",
			ErrUnreadable, itemOf(k), p.path, namespace, err)
	}
	return r, nil
}

// Record returns a record as of the last Load or Update.
func (o *Objects) Record(k object.Key) (object.Record, error) {
	pages := o.cached()
	home, err := homeOf(pages, k)
	if err != nil {
		return object.Record{}, err
	}
	return pages[home].objectRecord(home.namespace, k)
}

// Records returns every record, and an error for each page or item that cannot be read.
func (o *Objects) Records() (records map[object.Key]object.Record, unreadable []error) {
	records = map[object.Key]object.Record{}
	for at, p := range o.cached() {
		if err := p.check(at.namespace); err != nil {
			unreadable = append(unreadable, err)
			continue
		}
		for item := range p.items {
			k, isRecord := keyOf(at.namespace, item)
			if !isRecord {
				continue
			}
			if r, err := o.Record(k); err != nil {
				unreadable = append(unreadable, err)
			} else {
				records[k] = r
			}
		}
	}
	slices.SortFunc(unreadable, func(a, b error) int { return strings.Compare(a.Error(), b.Error()) })
	return records, unreadable
}

// Has reports whether a namespace has a page that the token may read.
func (o *Objects) Has(namespace string) bool {
	first := o.cached()[pageKey{namespace, 0}]
	return first != nil && first.index > 0
}

// An ObjectEdit returns the record to store in place of the one given. It is called again
// when another writer came first.
type ObjectEdit func(object.Record) object.Record

// Update edits many records in few writes, and returns the errors by object.
func (o *Objects) Update(ctx context.Context, edits map[object.Key]ObjectEdit) map[object.Key]error {
	failures := map[object.Key]error{}
	left := slices.SortedFunc(maps.Keys(edits), object.Key.Compare)
	if err := o.turn.Acquire(ctx, 1); err != nil {
		for _, k := range left {
			failures[k] = context.Cause(ctx)
		}
		return failures
	}
	defer o.turn.Release(1)
	for len(left) > 0 {
		round := map[pageKey][]object.Key{}
		for _, k := range left {
			if home, err := homeOf(o.cached(), k); err != nil {
				failures[k] = err
			} else {
				round[home] = append(round[home], k)
			}
		}
		left = nil
		for at, keys := range round {
			left = append(left, o.write(ctx, at, keys, edits, failures)...)
		}
	}
	return failures
}

// write applies edits to one page, and returns the keys that need another round.
func (o *Objects) write(ctx context.Context, at pageKey, keys []object.Key, edits map[object.Key]ObjectEdit, failures map[object.Key]error) (again []object.Key) {
	p := o.cached()[at]
	if p == nil {
		p = &page{path: at.path()}
	}
	d := newDraft(p)
	var applied []object.Key
	for _, k := range keys {
		switch fits, err := d.editObject(at.namespace, k, edits[k]); {
		case err != nil:
			failures[k] = err
		case fits:
			applied = append(applied, k)
		default:
			again = append(again, k)
		}
	}
	won, err := o.store(ctx, at, d)
	if err != nil {
		for _, k := range slices.Concat(applied, again) {
			failures[k] = denied("write", at.namespace, err)
		}
		return nil
	}
	if !won {
		return append(applied, again...)
	}
	return again
}

func (o *Objects) store(ctx context.Context, at pageKey, d *draft) (won bool, err error) {
	if !d.changed {
		return true, nil
	}
	if d.size() > variableLimit {
		return false, fmt.Errorf("the records in the Variable %s of namespace %s have outgrown it; remove the items of objects that are gone", d.path, at.namespace)
	}
	stored, won, err := o.client.SwapVariable(ctx, o.scope(at.namespace), d.path, d.items, d.index)
	if err != nil {
		return false, err
	}
	// Nomad keeps the items of a conflicting Variable from a token that may not read it.
	if stored != nil && !won && len(stored.Items) == 0 {
		return false, nomad.ErrForbidden
	}
	pages := map[pageKey]*page{}
	maps.Copy(pages, o.cached())
	pages[at] = pageOf(d.path, stored)
	o.keep(pages)
	return won, nil
}

func (d *draft) editObject(namespace string, k object.Key, edit ObjectEdit) (fits bool, err error) {
	old, err := d.objectRecord(namespace, k)
	if err != nil {
		return false, err
	}
	next := edit(old)
	if next == old {
		return true, nil
	}
	if d.items[itemOf(k)] == "" && (d.full() || !d.admitObject(namespace, k, next)) {
		return false, nil
	}
	text, _ := json.Marshal(next) // an object.Record has nothing that fails to marshal
	d.set(itemOf(k), string(text))
	return true, nil
}

// admitObject reserves room for a new record, or marks the page full.
func (d *draft) admitObject(namespace string, k object.Key, r object.Record) bool {
	room := func(k object.Key, r object.Record) int {
		return len(itemOf(k)) + len(r.Project) + len(r.Target) + len(r.File) + objectRoom
	}
	if d.reserved == 0 {
		for item := range d.items {
			if other, isRecord := keyOf(namespace, item); isRecord {
				stored, _ := d.objectRecord(namespace, other) // a damaged record still takes its share
				d.reserved += room(other, stored)
			}
		}
	}
	if d.reserved > 0 && d.reserved+room(k, r) > variableLimit {
		d.set(fullItem, "true")
		return false
	}
	d.reserved += room(k, r)
	return true
}
