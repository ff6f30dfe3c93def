package diff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/cluster/objects"
	"github.com/jobctl/jobctl/internal/hidden"
	"github.com/jobctl/jobctl/internal/job/identity"
	"github.com/jobctl/jobctl/internal/job/validate"
	"github.com/jobctl/jobctl/internal/object"
	"github.com/jobctl/jobctl/internal/text/words"
)

// addRemovedObjects lists the objects that this project has recorded, and that were removed from Git.
func (o *objectAssessor) addRemovedObjects(ctx context.Context) error {
	var all []*object.Object
	for _, c := range o.known {
		all = append(all, c.Object)
	}
	identities := map[object.Kind]*identity.Project{}
	for _, k := range slices.SortedFunc(maps.Keys(o.records), object.Key.Compare) {
		r := o.records[k]
		o.left.behind = cmp.Or(o.left.behind, o.goals.BehindRecord(r.Shared()))
		if o.known[k] != nil || !r.Applied() || r.Project == "" {
			continue
		}
		if identities[k.Kind] == nil {
			identities[k.Kind] = o.project.Identities(k.Kind, all)
		}
		switch entry, err := o.removedObject(ctx, k, r, identities[k.Kind]); {
		case err != nil && fatal(ctx, err):
			return err
		case err != nil:
			o.entries = append(o.entries, o.fail(k, r.File, err))
		case entry != nil:
			o.entries = append(o.entries, entry)
		}
	}
	return nil
}

// removedObject returns nil if there is nothing to say, or only a warning.
func (o *objectAssessor) removedObject(ctx context.Context, k object.Key, r object.Record, declared *identity.Project) (*Object, error) {
	if k == (object.Key{Kind: object.Namespace, Name: api.DefaultNamespace}) {
		return nil, nil // nobody can delete it
	}
	verdict := o.goals.ObjectRemoval(k, r, declared, o.deleteCommand(k))
	if !verdict.Proven && (verdict.Doubt == "" || !k.Kind.Prunable()) {
		return nil, nil
	}
	live, err := o.region.Stores[k.Kind].Read(ctx, k, nil)
	unread := errors.Is(err, nomad.ErrForbidden)
	if unread {
		live = cmp.Or(o.listing[k], &object.Live{Key: k, Created: r.Created})
	} else if err != nil {
		return nil, err
	}
	over := live == nil || !r.Describes(live)
	entry := &Object{
		ObjectKey: ObjectKey(k), File: r.File, Action: Prune, Sync: Removed, Reason: "it was removed from Git",
		planned: hidden.To(&object.Planned{Users: o.needs.Users(k)}),
	}
	switch {
	case over && verdict.Proven && o.options.Prune && k.Kind.Prunable():
		entry.Reason = "it was removed from Git, and Nomad no longer has it"
		if live != nil {
			entry.Reason = "it was removed from Git, and someone has created it anew; only its record is pruned"
		}
		return entry, nil
	case over:
		return nil, nil
	case !verdict.Proven:
		message := fmt.Sprintf("%s is not in this run's files, but is not pruned: %s", k, o.hint(verdict.Doubt))
		o.warnings = append(o.warnings, Problem{Namespace: k.Namespace, Message: message})
		return nil, nil
	}
	entry.Index = live.Index
	if !k.Kind.Prunable() {
		entry.Action, entry.Settled, entry.Reason = None, true, "it was removed from Git, and jobctl never deletes a "+k.Kind.Noun()
		if adviser, ok := o.region.Stores[k.Kind].(objects.DeleteAdviser); ok && !unread {
			entry.Reason += "; to delete it, run `" + adviser.DeleteCommand(live) + "`"
		}
		return entry, nil
	}
	return entry, o.guardObject(ctx, entry, live)
}

// guardObject holds back an object that must not be pruned, and warns of jobs that read it if it exists.
func (o *objectAssessor) guardObject(ctx context.Context, entry *Object, live *object.Live) error {
	refusal, err := o.region.RefuseDelete(ctx, live)
	if err != nil && !errors.Is(err, nomad.ErrForbidden) {
		return err
	}
	if entry.Kind == object.Variable {
		refusal = cmp.Or(refusal, o.unnamed)
	}
	if refusal = cmp.Or(refusal, o.stillNeeded(live.Key)); refusal != "" {
		entry.Action, entry.Reason = Hold, notPruned+refusal
		return nil
	}
	var readers []string
	for _, reader := range o.needs.Readers(live.Key) {
		readers = append(readers, reader.String())
	}
	if len(readers) > 0 {
		entry.Warnings = append(entry.Warnings, "a template of "+words.List(readers)+" still reads it")
	}
	return nil
}

// stillNeeded says what in the project shows that an object's removal is a mistake, or returns "".
func (o *objectAssessor) stillNeeded(k object.Key) string {
	if _, has := o.project.Policies[k.Name]; has && k.Kind == object.Policy {
		return "jobctl.hcl still has a policy block for it; remove or rename that too, or restore the file"
	}
	var readers []string
	for _, j := range o.project.Jobs {
		reads := func(read validate.Read) bool { return variableKey(read.Variable) == k && o.needs.InRegion(read.Region) }
		if slices.Contains(o.needs.Users(k), j.Key) && slices.ContainsFunc(validate.Reads(j.Spec, j.Scope()), reads) {
			readers = append(readers, j.String())
		}
	}
	if len(readers) == 0 {
		return ""
	}
	return fmt.Sprintf("a template of %s still reads it; change that too, restore the file, or run `%s`", words.List(readers), o.deleteCommand(k))
}

const notPruned = "it was removed from Git, but is not pruned: "

// deleteCommand is for the kinds that jobctl prunes.
func (o *objectAssessor) deleteCommand(k object.Key) string {
	command := "nomad acl policy delete"
	if k.Kind == object.Variable {
		command = "nomad var purge -namespace " + words.ShellWord(k.Namespace)
	}
	if o.project.Region != "" {
		command += " -region " + words.ShellWord(o.project.Region)
	}
	return command + " " + words.ShellWord(k.Name)
}

func prunedObjects(plan *Plan) []*Object {
	return slices.DeleteFunc(slices.Clone(plan.Objects), func(o *Object) bool { return o.Action != Prune })
}
