package diff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/hashicorp/nomad/api"
	"golang.org/x/sync/errgroup"

	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/hidden"
	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/compare"
	"github.com/jobctl/jobctl/internal/job/decide"
	"github.com/jobctl/jobctl/internal/object"
	"github.com/jobctl/jobctl/internal/policy"
	"github.com/jobctl/jobctl/internal/source"
	"github.com/jobctl/jobctl/internal/text/words"
)

func (o *objectAssessor) judgeAll(ctx context.Context, covered []*candidate) error {
	g, judging := errgroup.WithContext(ctx)
	g.SetLimit(readers)
	for _, c := range covered {
		g.Go(func() error {
			if c.fault == nil {
				c.entry, c.fault = o.judgeObject(judging, c)
			}
			if c.fault != nil && fatal(judging, c.fault) {
				return c.fault
			}
			return nil
		})
	}
	if err := g.Wait(); err != nil {
		return err
	}
	o.awaited = map[Key][]*Object{}
	for _, c := range covered {
		if c.fault != nil {
			c.entry = o.fail(c.Key, c.File, c.fault)
		}
		c.entry.NeededBy = c.neededBy
		o.entries = append(o.entries, c.entry)
		for _, k := range c.neededBy {
			if c.entry.Pending() {
				o.awaited[k] = append(o.awaited[k], c.entry)
			}
		}
	}
	return nil
}

// fail returns the entry of an object that cannot be applied, and adds the error.
func (o *objectAssessor) fail(k object.Key, file string, err error) *Object {
	reason := o.redactor.Text(err.Error())
	switch listed := o.project.Files[file]; {
	case listed.Fault == nil:
		o.errors = append(o.errors, Problem{File: file, Namespace: k.Namespace, Message: k.String() + ": " + reason})
	case !listed.Selected: // or the project's errors have it
		o.errors = append(o.errors, Problem{File: file, Line: listed.Fault.Line, Message: reason})
	}
	return &Object{ObjectKey: ObjectKey(k), File: file, Action: Hold, Sync: Held, Reason: reason, Failed: true, planned: hidden.To(&object.Planned{})}
}

func (o *objectAssessor) judgeObject(ctx context.Context, c *candidate) (_ *Object, err error) {
	if !c.nameless {
		if c.state, err = o.region.Look(ctx, o.listing, c.Object, o.detailed && !o.options.Quick); err != nil {
			return nil, err
		}
	}
	s := &c.state
	goal := o.goals.ForObject(c.Object, s.Record)
	verdict, err := policy.JudgeObject(c.Object, *s, goal)
	if err != nil {
		return nil, err
	}
	if verdict.Action == decide.Create {
		if err := o.checkNamespace(ctx, c); err != nil {
			return nil, err
		}
	}
	if !s.Equal() {
		s.Sealed = cmp.Or(s.Sealed, c.sealed)
	}
	plan := &object.Planned{
		Declared: c.Object, Needs: o.needs.OfObject(c.Object), Plugins: o.needs.Plugins(c.Object), Users: o.needs.Users(c.Key),
		Fault: cmp.Or(s.Unread, s.Sealed), Nameless: c.nameless, Edition: source.Edition(c.Object),
	}
	entry := &Object{
		ObjectKey: ObjectKey(c.Key), File: c.File, Index: s.Index(), planned: hidden.To(plan),
		Action: Action(verdict.Action), Sync: Sync(verdict.Sync), Reason: o.hint(o.redactor.Text(verdict.Reason)),
	}
	if entry.Action == None {
		entry.Settled = policy.CoverObject(c.Object, s.Record, s.Matched(), goal) == s.Record
		return entry, nil
	}
	if o.detailed {
		entry.Changes = o.objectChanges(s.Changes)
	}
	if policy.Overwrites(*s, verdict) {
		entry.Warnings = append(entry.Warnings, "it was also changed in Nomad since it was last applied; that change is overwritten")
	}
	if entry.Action == Update {
		entry.Restarts = o.restartedBy(c.Key)
	}
	return entry, nil
}

// checkNamespace fails for an object whose namespace neither the project nor Nomad has. Nomad would
// store a Variable there all the same, where no job can read it.
func (o *objectAssessor) checkNamespace(ctx context.Context, c *candidate) error {
	k := object.Key{Kind: object.Namespace, Name: c.Namespace}
	if c.Namespace == "" || c.Namespace == api.DefaultNamespace || o.known[k] != nil {
		return nil
	}
	always := func(bool, time.Duration) bool { return true }
	missing, err := o.missingNamespaces.Get(ctx, k.Name, always, func() (bool, error) {
		live, err := o.region.Stores[object.Namespace].Read(ctx, k, nil)
		if errors.Is(err, nomad.ErrForbidden) {
			return false, nil
		}
		return live == nil, err
	})
	if err == nil && missing {
		return fmt.Errorf("the namespace %s does not exist; correct the name, or add a file for it to manage.namespaces", k.Name)
	}
	return err
}

func (o *objectAssessor) objectChanges(changes []object.Change) (shown []Change) {
	for _, c := range changes {
		change := compare.Text(c.Path, c.Old, c.New, o.redactor)
		if c.Secret {
			change.Old, change.New = c.Old, c.New // the same word, whatever the item's name
		}
		shown = append(shown, Change{change.Path, ChangeKind(change.Kind), change.Old, change.New, change.Unified, change.Redacted || c.Secret})
	}
	return shown
}

func (o *objectAssessor) restartedBy(variable object.Key) (jobs []Key) {
	for _, reader := range o.needs.Readers(variable) {
		if reader.Restarts {
			jobs = append(jobs, Key(reader.Key))
		}
	}
	return jobs
}

// addUncheckedObjects says what the token was not allowed to look at, and what was not decrypted.
func (o *objectAssessor) addUncheckedObjects(ctx context.Context, covered []*candidate) error {
	unread, sealed := map[object.Kind][]*candidate{}, []*candidate{}
	namespaces := map[string]bool{}
	for _, c := range covered {
		namespaces[c.Scope("").Namespace] = true
		if c.state.Unread != nil {
			unread[c.Kind] = append(unread[c.Kind], c)
		} else if c.state.Sealed != nil {
			sealed = append(sealed, c)
		}
	}
	for _, kind := range object.Kinds {
		if group := unread[kind]; len(group) > 0 {
			o.warnOf(group, "could not check %s in Nomad, so the plan goes by Git and the ledger: %v", group[0].state.Unread)
		}
	}
	if len(sealed) > 0 {
		o.warnOf(sealed, "could not decrypt %s, so no values are compared, and applying needs the key: %v", sealed[0].state.Sealed)
	}
	for _, namespace := range slices.Sorted(maps.Keys(namespaces)) {
		if o.region.Ledger.Has(namespace) {
			continue
		}
		forbidden, err := o.cluster.Book.Forbidden(ctx, job.Scope{Region: o.project.Region, Namespace: namespace})
		if err != nil && fatal(ctx, err) {
			return err
		}
		if forbidden {
			o.warnings = append(o.warnings, Problem{Namespace: namespace, Message: "could not check the records of objects in namespace " + namespace +
				": the token may not read Variables under jobctl/, so owners, drift and objects to prune are unknown"})
		}
	}
	return nil
}

func (o *objectAssessor) warnOf(group []*candidate, format string, cause error) {
	var names []string
	for _, c := range group {
		names = append(names, c.String())
	}
	o.warnings = append(o.warnings, Problem{Message: o.redactor.Text(fmt.Sprintf(format, words.List(names), cause))})
}
