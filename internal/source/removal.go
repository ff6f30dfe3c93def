package source

import (
	"path"
	"slices"
	"strings"

	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/loaded"
	"github.com/jobctl/jobctl/internal/policy"
	"github.com/jobctl/jobctl/internal/source/git"
	"github.com/jobctl/jobctl/spec"
)

// Removal judges whether a commit removed a job that this project has recorded.
func (g *Goals) Removal(k job.Key, r record.Record) policy.Removal {
	if verdict, excluded := g.exclusion(k, r); excluded {
		return verdict
	}
	if !g.Project.Left(r.File, k.Namespace, k.ID) {
		return policy.Removal{}
	}
	verdict := g.byHistory(k, r)
	if verdict.Proven && r.Applied.Outcome != record.Pruned {
		if submodule := g.submoduleThatMayHold(r, g.unreadOutOfScope()); submodule != "" {
			return policy.Missing{Key: k}.MaybeIn(submodule)
		}
	}
	return verdict
}

// byHistory judges a job that no file of this run defines.
func (g *Goals) byHistory(k job.Key, r record.Record) policy.Removal {
	missing := policy.Missing{Key: k, Record: r, Head: g.head, Project: g.identities()}
	if !g.hasAncestry() {
		missing.Standing = g.standing(r)
		return policy.JudgeRemoval(missing)
	}
	missing.Standing = g.standingInClone(r)
	verdict := policy.JudgeRemoval(missing)
	// Loading another commit is slow, so it is kept for what the record's note leaves open.
	_, noted := r.Origin()
	if r.Applied.Outcome == record.Pruned || (noted && verdict.Doubt == "") {
		return verdict
	}
	// Seen may be of another branch, while the job itself came from this one.
	asApplied := r
	asApplied.Seen.ID = r.Applied.Commit
	for _, earlier := range []record.Record{r, asApplied} {
		if earlier.Seen.ID != "" && g.standingInClone(earlier).Follows() {
			missing.Earlier = g.source.Ancestry.at(earlier.Seen.ID, r.File)
			return policy.JudgeRemoval(missing)
		}
	}
	return verdict
}

// exclusion returns the verdict on a recorded job whose file the target leaves out, if it is one.
func (g *Goals) exclusion(k job.Key, r record.Record) (policy.Removal, bool) {
	if g.identities() == nil || r.Applied.Outcome == record.Pruned {
		return policy.Removal{}, false
	}
	if _, defined := g.identities().Find(k.Namespace, k.ID); defined {
		return policy.Removal{}, false
	}
	file := g.excludedFile(k, r)
	if file == "" {
		return policy.Removal{}, false
	}
	return policy.Excluded(k, g.Owner.Target, file), true
}

func (g *Goals) excludedFile(k job.Key, r record.Record) string {
	if g.Owner.Target == "" {
		return g.movedOutOfScope(k, r)
	}
	if g.ofAnotherTarget(r.File) {
		return r.File
	}
	// No target may have the file any more, as when the one include that named it was removed.
	if slices.ContainsFunc(loaded.Of(g.Project).OutOfScope(), func(file loaded.File) bool { return file.Name == r.File }) {
		return r.File
	}
	return g.movedOutOfScope(k, r)
}

// movedOutOfScope finds a job's file where include or exclude hides it, as after its folder was
// renamed. A file that the recorded commit had too is another one, such as another target's.
func (g *Goals) movedOutOfScope(k job.Key, r record.Record) string {
	if !g.Project.Left(r.File, k.Namespace, k.ID) {
		return ""
	}
	files := loaded.Of(g.Project).OutOfScope()
	gone := g.gone(r.File)
	named := func(file loaded.File) bool {
		return mayDefine(file, k.ID, r) || (gone && path.Base(file.Name) == path.Base(r.File))
	}
	if len(files) == 0 || (!gone && !slices.ContainsFunc(files, named)) {
		return ""
	}
	recorded := g.recordedFiles(r.Seen)
	if recorded != nil {
		defer recorded.Close()
	}
	for _, file := range files {
		switch {
		case file.Unread:
		case named(file) && g.inChangedSubmodule(file.Name, recorded):
			return file.Name
		case recorded != nil && exists(recorded.FS, file.Name):
		case named(file):
			return file.Name
		case recorded != nil && sameFile(recorded.FS, r.File, g.source.Ancestry.snapshot.FS, file.Name):
			return file.Name
		case recorded != nil && file.Instance && !g.ofAnotherTarget(file.Name):
			return file.Name
		}
	}
	return ""
}

func (g *Goals) gone(file string) bool {
	return g.hasAncestry() && !exists(g.source.Ancestry.snapshot.FS, file)
}

func (g *Goals) ofAnotherTarget(file string) bool {
	return slices.ContainsFunc(g.Project.Excluded, func(e spec.Exclusion) bool { return e.File == file })
}

// recordedFiles opens a commit, or returns nil if the clone lacks it.
func (g *Goals) recordedFiles(commit record.Commit) *git.Snapshot {
	if !g.hasAncestry() {
		return nil
	}
	snapshot, _ := g.source.Ancestry.snapshot.At(commit.ID)
	return snapshot
}

// mayDefine goes by a file's text. An ID that is made from variables tends to contain the job's label.
func mayDefine(file loaded.File, id string, r record.Record) bool {
	origin, _ := r.Origin()
	return slices.ContainsFunc(file.IDs, func(named string) bool {
		return named == id || (origin.Vars != "" && strings.Contains(id, named))
	})
}
