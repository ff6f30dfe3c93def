package review

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/hidden"
	"github.com/jobctl/jobctl/internal/loaded"
	"github.com/jobctl/jobctl/internal/object"
)

// An objectEntry is what a plan showed of one object.
type objectEntry struct {
	diff.ObjectKey
	Action diff.Action `json:"action"`
	// Spec is the digest of what Git declares, or "" for an object that is not in Git.
	Spec  string `json:"spec,omitempty"`
	Index uint64 `json:"index"`
	// File is set if the plan could not decrypt the object's name, and knows it by its file.
	File string `json:"file,omitempty"`
	// Blind says that the plan could not compare the object, so a run that can may find otherwise.
	Blind bool `json:"blind,omitempty"`
}

// coveredObjects leaves out those that were removed from Git, unless the plan prunes them.
func coveredObjects(plan *diff.Plan) []*diff.Object {
	return slices.DeleteFunc(slices.Clone(plan.Objects), func(o *diff.Object) bool {
		return o.Sync == diff.Removed && (!plan.Options.Prune || !o.Kind.Prunable())
	})
}

func (r *Review) addObjects(plan *diff.Plan) {
	for _, o := range coveredObjects(plan) {
		planned := hidden.Of(o)
		e := objectEntry{ObjectKey: o.ObjectKey, Action: o.Action, Spec: r.objectDigest(o), Index: o.Index, Blind: planned.Fault != nil}
		if planned.Nameless {
			e.File = o.File
		}
		r.objects = append(r.objects, e)
	}
}

func (r *Review) objectDigest(o *diff.Object) string {
	edition := hidden.Of(o).Edition
	if edition == "" {
		return ""
	}
	mac := hmac.New(sha256.New, r.secret)
	mac.Write([]byte(edition))
	return hex.EncodeToString(mac.Sum(nil))
}

func (r *Review) objectDifferences(plan *diff.Plan) (differences []Difference) {
	byKey, byFile := map[diff.ObjectKey]*objectEntry{}, map[string]*objectEntry{}
	for i, e := range r.objects {
		byKey[e.ObjectKey] = &r.objects[i]
		if e.File != "" {
			byFile[e.File] = &r.objects[i]
		}
	}
	matched := map[*objectEntry]bool{}
	for _, o := range coveredObjects(plan) {
		e := cmp.Or(byKey[o.ObjectKey], byFile[o.File])
		matched[e] = true
		if what, done := r.objectDifference(e, o); what != "" {
			differences = append(differences, Difference{Object: o.ObjectKey, What: what, done: done})
		}
	}
	for i, e := range r.objects {
		if !matched[&r.objects[i]] {
			pruned := e.Action == diff.Prune && !declares(plan, e.ObjectKey)
			differences = append(differences, Difference{Object: e.ObjectKey, What: "it was in the plan, and is not in this run", done: pruned})
		}
	}
	return differences
}

func declares(plan *diff.Plan, k diff.ObjectKey) bool {
	project := loaded.Of(plan.Source.Project).Objects
	return project == nil || slices.ContainsFunc(project.Objects, func(o *object.Object) bool { return o.Key == object.Key(k) })
}

// objectDifference also reports whether an earlier run of the same plan explains it.
func (r *Review) objectDifference(e *objectEntry, now *diff.Object) (what string, done bool) {
	if e == nil {
		return "it was not in the plan", false
	}
	writes := e.Action == diff.Create || e.Action == diff.Update
	unseen := e.Blind && e.Index == 0
	switch {
	case e.Action == diff.None && now.Action == diff.None:
		return "", false // a volume's index moves with each claim
	case e.Spec != "" && now.Sync == diff.Removed:
		return "it was removed from Git after the plan", false
	case e.Spec != r.objectDigest(now):
		return "its file is not that of the plan; check the files and the commit", false
	case writes && now.Action == diff.None:
		return "it is as the file says by now", true
	case e.Action == diff.Prune && now.Action == diff.Prune && now.Index == 0 && e.Index != 0:
		return "it is gone by now", true
	case unseen && e.Action == now.Action:
		return "", false
	case !unseen && e.Index != now.Index:
		return fmt.Sprintf("it has changed in Nomad: the plan saw %s, and there is now %s", liveObject(e.Index), liveObject(now.Index)), false
	case e.Action != now.Action:
		return fmt.Sprintf("its action was %s, and is now %s: %s", e.Action, now.Action, now.Reason), false
	}
	return "", false
}

func liveObject(index uint64) string {
	if index == 0 {
		return "no such object"
	}
	return fmt.Sprintf("index %d", index)
}
