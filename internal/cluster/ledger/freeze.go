package ledger

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/cluster/cache"
	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/record"
)

// A project's freezes by hand are one Variable, with a copy in each of its namespaces, since
// a token or a narrowed run may see only one. A freeze holds while any copy has it.
const (
	freezePrefix = Prefix + "freezes/"
	freezesItem  = "freezes"
)

func freezePath(o record.Owner) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q", o.Project, o.Target))
	return fmt.Sprintf("%s%x", freezePrefix, sum[:16])
}

// freezeCopies remembers what every listing of the ledger has shown, so that a project
// without a freeze costs no request.
type freezeCopies struct {
	mu     sync.Mutex
	byPath map[string]map[job.Scope]freezeCopy
	// reading has one caller at a time read the copies of a path.
	reading cache.Map[string, []record.Freeze]
	listing cache.Map[string, struct{}] // by region
}

type freezeCopy struct {
	index   uint64
	freezes []record.Freeze
	// doubts counts the listings that have disagreed with index since it was read.
	doubts int
}

// note only marks copies to be read, since listings may arrive out of order.
func (c *freezeCopies) note(scope job.Scope, listing []*api.VariableMetadata) {
	c.mu.Lock()
	defer c.mu.Unlock()
	listed := map[[2]string]uint64{}
	for _, v := range listing {
		if !strings.HasPrefix(v.Path, freezePrefix) {
			continue
		}
		listed[[2]string{v.Path, v.Namespace}] = v.ModifyIndex
		if c.byPath == nil {
			c.byPath = map[string]map[job.Scope]freezeCopy{}
		}
		if c.byPath[v.Path] == nil {
			c.byPath[v.Path] = map[job.Scope]freezeCopy{}
		}
		s := job.Scope{Region: scope.Region, Namespace: v.Namespace}
		if _, known := c.byPath[v.Path][s]; !known {
			c.byPath[v.Path][s] = freezeCopy{}
		}
	}
	for path, copies := range c.byPath {
		for s, known := range copies {
			if within(s, scope) && listed[[2]string{path, s.Namespace}] != known.index {
				known.doubts++
				copies[s] = known
			}
		}
	}
}

func (c *freezeCopies) of(path string) map[job.Scope]freezeCopy {
	c.mu.Lock()
	defer c.mu.Unlock()
	return maps.Clone(c.byPath[path])
}

// keep stores what a read has found, which answers the doubts that there were before it.
func (c *freezeCopies) keep(path string, s job.Scope, found freezeCopy, answered int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	found.doubts = c.byPath[path][s].doubts - answered
	c.byPath[path][s] = found
	if found.index == 0 && found.doubts == 0 && len(found.freezes) == 0 {
		delete(c.byPath[path], s)
	}
}

// ListFreezes looks for freezes in every namespace of a region. Callers that ask at about
// the same time share one request.
func (b *Book) ListFreezes(ctx context.Context, region string) error {
	const shared = 200 * time.Millisecond
	_, err := b.freezes.listing.Get(ctx, region, cache.For[struct{}](shared), func() (struct{}, error) {
		all := job.Scope{Region: region, Namespace: nomad.AllNamespaces}
		listing, _, err := b.client.ListVariables(ctx, all, freezePrefix, 0)
		if err == nil {
			b.freezes.note(all, listing)
		}
		return struct{}{}, err
	})
	if errors.Is(err, nomad.ErrForbidden) {
		return nil
	}
	return err
}

// Freezes returns an owner's freezes by hand as of the last Load, Fetch or ListFreezes,
// oldest first. Some may have run out.
func (b *Book) Freezes(ctx context.Context, owner record.Owner) ([]record.Freeze, error) {
	path := freezePath(owner)
	return b.freezes.reading.Get(ctx, path, cache.For[[]record.Freeze](0), func() (all []record.Freeze, _ error) {
		for s, known := range b.freezes.of(path) {
			if known.doubts > 0 {
				found, err := b.readFreezes(ctx, s, path)
				if err != nil {
					return nil, err
				}
				b.freezes.keep(path, s, found, known.doubts)
				known = found
			}
			all = append(all, known.freezes...)
		}
		slices.SortFunc(all, compareFreezes)
		return slices.CompactFunc(all, func(x, y record.Freeze) bool { return compareFreezes(x, y) == 0 }), nil
	})
}

func compareFreezes(x, y record.Freeze) int {
	return cmp.Or(cmp.Compare(x.Since, y.Since), cmp.Compare(x.Until, y.Until), slices.Compare(x.Jobs, y.Jobs),
		cmp.Compare(x.By, y.By), cmp.Compare(x.Reason, y.Reason))
}

// readFreezes takes a copy that it cannot read for a freeze of everything.
func (b *Book) readFreezes(ctx context.Context, s job.Scope, path string) (freezeCopy, error) {
	unknown := func(why string) []record.Freeze {
		return []record.Freeze{{By: "someone", Reason: fmt.Sprintf("the Variable %s in namespace %s %s", path, s.Namespace, why)}}
	}
	v, err := b.client.Variable(ctx, s, path)
	if errors.Is(err, nomad.ErrForbidden) {
		return freezeCopy{freezes: unknown("is one that the token may not read")}, nil
	}
	if v == nil {
		return freezeCopy{}, err
	}
	found := freezeCopy{index: v.ModifyIndex}
	if checkFormat(v.Items, s.Namespace, path) != nil || json.Unmarshal([]byte(v.Items[freezesItem]), &found.freezes) != nil {
		found.freezes = unknown("is damaged or from a newer jobctl")
	}
	return found, nil
}

// FreezeScopes returns the namespaces in which a listing has shown freezes of an owner.
func (b *Book) FreezeScopes(owner record.Owner) []job.Scope {
	return slices.Collect(maps.Keys(b.freezes.of(freezePath(owner))))
}

// EditFreezes changes one namespace's copy of an owner's freezes, and deletes it with the last
// of them. The edit is called again when another writer came first.
func (b *Book) EditFreezes(ctx context.Context, s job.Scope, owner record.Owner, edit func([]record.Freeze) []record.Freeze) error {
	for {
		found, err := b.readFreezes(ctx, s, freezePath(owner))
		if err != nil {
			return err
		}
		won, err := b.storeFreezes(ctx, s, owner, edit(found.freezes), found.index)
		if won || err != nil {
			return denied("write", s.Namespace, err)
		}
		if err := nomad.Sleep(ctx, askEvery); err != nil {
			return err
		}
	}
}

func (b *Book) storeFreezes(ctx context.Context, s job.Scope, owner record.Owner, freezes []record.Freeze, index uint64) (won bool, err error) {
	if len(freezes) == 0 {
		changed, err := b.client.DeleteVariable(ctx, s, freezePath(owner), index)
		return changed == nil, err
	}
	text, _ := json.Marshal(freezes) // a record.Freeze has nothing that fails to marshal
	items := api.VariableItems{formatItem: strconv.Itoa(format), "project": owner.Project, "target": owner.Target, freezesItem: string(text)}
	_, won, err = b.client.SwapVariable(ctx, s, freezePath(owner), items, index)
	return won, err
}
