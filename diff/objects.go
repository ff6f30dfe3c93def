package diff

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/jobctl/jobctl/internal/cluster/cache"
	"github.com/jobctl/jobctl/internal/cluster/objects"
	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/validate"
	"github.com/jobctl/jobctl/internal/object"
	"github.com/jobctl/jobctl/internal/policy"
)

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
