package diff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/nomad/api"
	"golang.org/x/sync/errgroup"

	"github.com/jobctl/jobctl/internal/cluster/cache"
	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/cluster/objects"
	"github.com/jobctl/jobctl/internal/hidden"
	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/compare"
	"github.com/jobctl/jobctl/internal/job/decide"
	"github.com/jobctl/jobctl/internal/job/validate"
	"github.com/jobctl/jobctl/internal/object"
	"github.com/jobctl/jobctl/internal/policy"
	"github.com/jobctl/jobctl/internal/source"
	"github.com/jobctl/jobctl/internal/text/words"
)

// objectFindings are the objects of a plan, and what went wrong with them. The zero value is
// that of a project without a manage block.
type objectFindings struct {
	// entries is sorted by key.
	entries          []*Object
	errors, warnings []Problem
	left             removal
	// declared holds the keys of all the project's objects.
	declared map[object.Key]bool
	// awaited holds, for each job, the objects that are written before it.
	awaited map[Key][]*Object
}

// An objectAssessor judges a project's objects once.
type objectAssessor struct {
	*assessor
	objectFindings
	project *object.Project
	region  *objects.Region
	// records are this project's and target's.
	records map[object.Key]object.Record
	known   map[object.Key]*candidate
	needs   *policy.ObjectNeeds
	listing objects.Listing
	// unnamed says why a Variable's file may declare another path than it seems to, or is "".
	unnamed string
	// missingNamespaces says, by name, whether Nomad lacks one.
	missingNamespaces cache.Map[string, bool]
}

// A candidate is a declared object, or the recorded one of a file that does not load.
type candidate struct {
	*object.Object
	// fault rules the object out. sealed says why its file was not decrypted.
	fault, sealed error
	nameless      bool
	covered       bool
	neededBy      []Key

	entry *Object
	state object.State
}

// assessObjects judges the objects that the run covers, and those that its jobs need.
func (a *assessor) assessObjects(ctx context.Context, jobs []subject) (objectFindings, error) {
	project := a.goals.Objects()
	if project == nil {
		return objectFindings{}, nil
	}
	o := &objectAssessor{assessor: a, project: project, region: a.cluster.Objects(project.Region)}
	if err := o.region.Ledger.Load(ctx); err != nil {
		return objectFindings{}, err
	}
	o.records, o.left.unreadable = o.region.Ledger.Records()
	maps.DeleteFunc(o.records, func(_ object.Key, r object.Record) bool { return r.Owner != a.goals.Owner })
	o.identify(ctx)
	covered := o.cover(jobs)
	var err error
	if o.listing, err = o.region.List(ctx, o.kindsToList(covered)); err != nil {
		return objectFindings{}, err
	}
	o.linkNameless(jobs)
	if err := o.judgeAll(ctx, covered); err != nil {
		return objectFindings{}, err
	}
	if a.whole() {
		if err := o.addRemovedObjects(ctx); err != nil {
			return objectFindings{}, err
		}
	}
	slices.SortFunc(o.entries, func(x, y *Object) int { return object.Key(x.ObjectKey).Compare(object.Key(y.ObjectKey)) })
	return o.objectFindings, o.addUncheckedObjects(ctx, covered)
}

// identify gives each object its name, also where that is encrypted or its file does not load.
func (o *objectAssessor) identify(ctx context.Context) {
	o.known, o.declared = map[object.Key]*candidate{}, map[object.Key]bool{}
	var variables []*object.Object
	for _, declared := range o.goals.WithCommitHashes(o.project.Objects, o.records) {
		if declared.Kind == object.Variable {
			variables = append(variables, declared)
		} else {
			o.known[declared.Key] = &candidate{Object: declared}
		}
	}
	for _, found := range objects.Identify(ctx, o.region.Stores[object.Variable], variables, o.records) {
		c := &candidate{Object: found.Object, fault: found.Duplicate, sealed: found.Err, nameless: found.Object.Name == ""}
		if c.fault != nil || c.sealed != nil {
			o.unnamed = c.File + " cannot be read, and may declare it"
		}
		if c.nameless || o.known[c.Key] != nil {
			standIn := *c.Object
			standIn.Name = "(" + c.File + ")"
			c.Object = &standIn
		}
		o.known[c.Key] = c
	}
	for k, r := range o.records {
		if fault := o.project.Files[r.File].Fault; fault != nil && o.known[k] == nil && !r.Pruned {
			o.known[k] = &candidate{Object: &object.Object{Key: k, File: r.File}, fault: fault}
		}
	}
	var all []*object.Object
	for k, c := range o.known {
		all, o.declared[k] = append(all, c.Object), true
	}
	o.needs = policy.NewObjectNeeds(o.project, all)
}

// cover returns the objects of the run, sorted.
func (o *objectAssessor) cover(jobs []subject) (covered []*candidate) {
	var add func(c *candidate)
	add = func(c *candidate) {
		if c.covered {
			return
		}
		c.covered, covered = true, append(covered, c)
		for _, need := range o.needs.OfObject(c.Object) {
			add(o.known[need])
		}
	}
	for _, c := range o.known {
		if o.project.Files[c.File].Selected && len(o.options.Only) == 0 {
			add(c)
		}
	}
	for _, j := range jobs {
		for _, need := range o.needs.OfJob(job.Key(j.key)) {
			add(o.known[need])
			o.known[need].neededBy = append(o.known[need].neededBy, j.key)
		}
	}
	slices.SortFunc(covered, func(x, y *candidate) int { return x.Compare(y.Key) })
	return covered
}

func (o *objectAssessor) kindsToList(covered []*candidate) map[object.Kind]bool {
	kinds := map[object.Kind]bool{}
	for _, c := range covered {
		kinds[c.Kind] = true
	}
	for k, r := range o.records {
		if o.whole() && r.Applied() {
			kinds[k.Kind] = true
		}
	}
	return kinds
}

// linkNameless has a job wait for the Variables whose paths are not known, if it cannot
// start without one that neither the project nor Nomad has.
func (o *objectAssessor) linkNameless(jobs []subject) {
	lacking := sync.OnceValue(func() (keys []Key) {
		for _, j := range jobs {
			if j.spec != nil && slices.ContainsFunc(validate.Reads(j.spec.Job, job.Key(j.key).Scope()), o.lacks) {
				keys = append(keys, j.key)
			}
		}
		return keys
	})
	for _, c := range o.known {
		if c.nameless {
			c.neededBy = lacking()
		}
	}
}

func (o *objectAssessor) lacks(read validate.Read) bool {
	k := variableKey(read.Variable)
	return o.known[k] == nil && o.listing[k] == nil
}

func variableKey(v validate.Variable) object.Key {
	return object.Key{Kind: object.Variable, Namespace: v.Namespace, Name: v.Path}
}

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

// addTo gives a plan the objects. Its jobs have to be there already.
func (f objectFindings) addTo(plan *Plan) {
	plan.Errors, plan.Warnings = append(plan.Errors, f.errors...), append(plan.Warnings, f.warnings...)
	jobs := map[Key]*Job{}
	for i, j := range plan.Jobs {
		jobs[j.Key] = j
		if awaited := f.awaited[j.Key]; len(awaited) > 0 && (j.Action == Create || j.Action == Update) {
			waiting := *j // a watcher shares its jobs between plans
			waiting.Waits = append([]string{describeAwaited(awaited)}, j.Waits...)
			plan.Jobs[i] = &waiting
		}
	}
	for _, shared := range f.entries {
		o := *shared
		o.Restarts = slices.DeleteFunc(slices.Clone(o.Restarts), func(k Key) bool {
			return jobs[k] != nil && (jobs[k].Health == Absent || jobs[k].Health == Stopped)
		})
		for _, plugin := range hidden.Of(o).Plugins {
			if j := jobs[Key(plugin)]; j != nil && !j.Settled && o.Writes() {
				o.Waits = append(o.Waits, plugin.String()+", which runs its plugin, to be healthy")
			}
		}
		plan.Objects = append(plan.Objects, &o)
	}
}

func describeAwaited(awaited []*Object) string {
	var names []string
	for _, o := range awaited {
		names = append(names, o.String())
	}
	return words.List(names) + " to be applied"
}

// provides reports whether the project declares a Variable.
func (f objectFindings) provides(v validate.Variable) bool { return f.declared[variableKey(v)] }

// lacksPlace reports whether the plan creates something without which the scheduler cannot judge a job.
func (f objectFindings) lacksPlace(k Key) bool {
	return slices.ContainsFunc(f.awaited[k], func(o *Object) bool {
		return o.Action == Create && o.Kind != object.Variable && o.Kind != object.Policy
	})
}
