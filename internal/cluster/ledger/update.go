package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/contain"
	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/record"
)

// An Edit returns the record to store in place of the one given. It may be called
// again, with a later record, when another writer came first.
type Edit func(record.Record) (record.Record, error)

// Replace is the edit that fails with nomad.ErrConflict unless it finds old.
func Replace(old, next record.Record) Edit {
	return func(found record.Record) (record.Record, error) {
		if !found.Equal(old) {
			return found, fmt.Errorf("the job's record: %w", nomad.ErrConflict)
		}
		return next, nil
	}
}

type change struct {
	ctx  context.Context
	key  job.Key
	edit Edit
	done chan error
}

// Update edits one record, starting from the cached one.
func (b *Book) Update(ctx context.Context, k job.Key, edit Edit) error {
	return b.UpdateAll(ctx, map[job.Key]Edit{k: edit})[k]
}

// UpdateAll edits many records in few writes, and returns the errors by job. Edits
// of concurrent callers share writes too.
func (b *Book) UpdateAll(ctx context.Context, edits map[job.Key]Edit) map[job.Key]error {
	changes := b.enqueue(ctx, edits)
	failures := map[job.Key]error{}
	for _, c := range changes {
		select {
		case err := <-c.done:
			if err != nil {
				failures[c.key] = denied("write", c.key.Namespace, err)
			}
		case <-ctx.Done():
			failures[c.key] = context.Cause(ctx)
		}
	}
	return failures
}

func (b *Book) enqueue(ctx context.Context, edits map[job.Key]Edit) (changes []*change) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for k, edit := range edits {
		c := &change{ctx, k, edit, make(chan error, 1)}
		changes = append(changes, c)
		t := b.tree(k.Scope())
		t.queue = append(t.queue, c)
		if !t.writing {
			t.writing = true
			// The write serves other callers too, so it outlives this one.
			go b.writeQueue(context.WithoutCancel(ctx), k.Scope(), t)
		}
	}
	return changes
}

// writeQueue writes a tree's queue, one round of pages at a time.
func (b *Book) writeQueue(ctx context.Context, s job.Scope, t *tree) {
	for round := b.dequeue(t); len(round) > 0; round = b.dequeue(t) {
		var wg sync.WaitGroup
		for p, changes := range round {
			wg.Go(func() {
				again := b.write(ctx, s, p, changes)
				b.mu.Lock()
				defer b.mu.Unlock()
				t.queue = append(again, t.queue...)
			})
		}
		wg.Wait()
	}
}

// dequeue takes all of a tree's changes, by page. If there are none, the writing has ended.
func (b *Book) dequeue(t *tree) map[*page][]*change {
	b.mu.Lock()
	defer b.mu.Unlock()
	// A page that is not stored is a new value each time it is found.
	pages, round := map[string]*page{}, map[*page][]*change{}
	for _, c := range t.queue {
		p, err := t.find(c.key)
		if err != nil {
			c.done <- err
			continue
		}
		p = cmp.Or(pages[p.path], p)
		pages[p.path], round[p] = p, append(round[p], c)
	}
	t.queue, t.writing = nil, len(round) > 0
	return round
}

// write applies changes to one page, and returns those that need another round.
func (b *Book) write(ctx context.Context, s job.Scope, p *page, changes []*change) (again []*change) {
	d := newDraft(p)
	var applied []*change
	for _, c := range changes {
		switch fits, err := d.apply(c); {
		case err != nil:
			c.done <- err
		case fits:
			applied = append(applied, c)
		default:
			again = append(again, c)
		}
	}
	won, err := b.store(ctx, s, p, d)
	if err != nil {
		applied, again = append(applied, again...), nil
	} else if !won {
		return append(applied, again...)
	}
	for _, c := range applied {
		c.done <- err
	}
	return again
}

// store writes the draft of p, unless another writer came first.
func (b *Book) store(ctx context.Context, s job.Scope, p *page, d *draft) (won bool, err error) {
	defer contain.Panic(&err)
	if !d.changed {
		return true, nil
	}
	if !d.shrink() {
		return false, fmt.Errorf("the records in the Variable %s of namespace %s have outgrown it; remove the items of jobs that are gone", d.path, s.Namespace)
	}
	stored, won, err := b.client.SwapVariable(ctx, s, d.path, d.items, d.index)
	if err == nil {
		b.keep(s, p, pageOf(d.path, stored))
	}
	return won, err
}

func (d *draft) apply(c *change) (fits bool, err error) {
	defer contain.Panic(&err)
	if c.ctx.Err() != nil {
		return false, context.Cause(c.ctx)
	}
	old, err := d.record(c.key.Namespace, c.key.ID)
	if err != nil {
		return false, err
	}
	next, err := c.edit(old)
	if err != nil || next.Equal(old) {
		return true, err
	}
	if _, known := d.items[jobItem+c.key.ID]; !known && (d.full() || !d.admit(c.key.ID, next)) {
		return false, nil
	}
	d.put(c.key.ID, next)
	return true, nil
}

// denied adds the policy that a token lacks.
func denied(verb, namespace string, err error) error {
	if !errors.Is(err, nomad.ErrForbidden) {
		return err
	}
	return fmt.Errorf(`%w: the token may not %s jobctl's Variables in namespace %q. Unless it has expired, add this to its ACL policy:

namespace %[3]q {
  variables {
    path "jobctl/*" {
      capabilities = ["read", "write", "list", "destroy"]
    }
  }
}`, nomad.ErrForbidden, verb, namespace)
}
