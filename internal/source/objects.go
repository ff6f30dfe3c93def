package source

import (
	"fmt"
	"io/fs"

	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/decide"
	"github.com/jobctl/jobctl/internal/job/identity"
	"github.com/jobctl/jobctl/internal/loaded"
	"github.com/jobctl/jobctl/internal/object"
	"github.com/jobctl/jobctl/internal/policy"
)

// Objects returns what the project's manage block lists, or nil if it has none.
func (g *Goals) Objects() *object.Project {
	if g.Project == nil {
		return nil
	}
	return loaded.Of(g.Project).Objects
}

// ForObject returns the goal for an object with that record. want is nil if it is not in Git.
func (g *Goals) ForObject(want *object.Object, r object.Record) decide.Goal {
	goal := g.Goal
	goal.Behind = g.BehindRecord(r.Shared())
	if want == nil {
		goal.Origin = policy.CommitOrigin(g.head, g.Owner, r.File)
		return goal
	}
	goal.Origin = policy.CommitOrigin(g.head, g.Owner, want.File)
	goal.Origin.CallersNamespace, goal.Origin.CallersRegion = want.CallersNamespace, g.Objects().CallersRegion
	goal.Origin.Uncommitted = g.hasAncestry() && g.source.Ancestry.edited()[want.File]
	return goal
}

// ObjectRemoval judges whether a commit removed an object that this project has recorded, and
// that declared lacks. byHand is the command that deletes it.
func (g *Goals) ObjectRemoval(k object.Key, r object.Record, declared *identity.Project, byHand string) policy.Removal {
	project := g.Objects()
	listed, isListed := project.Files[r.File]
	stillThere := listed.Fault != nil || (!isListed && !project.Gone(r.File))
	if stillThere || len(project.Globs[k.Kind]) == 0 {
		return policy.Removal{}
	}
	verdict := g.judgeObjectRemoval(k, r, declared, byHand)
	if !verdict.Proven || r.Pruned {
		return verdict
	}
	if moved := g.movedOutOfManage(k, r); moved != "" {
		return policy.Removal{Doubt: fmt.Sprintf("%s, or delete it with `%s`", moved, byHand)}
	}
	if submodule := g.submoduleThatMayHold(r.Shared(), project.Unread()); submodule != "" {
		return policy.Missing{ByHand: byHand}.MaybeIn(submodule)
	}
	return verdict
}

// movedOutOfManage says to which unlisted file an object may have been moved, or returns "". A file that
// the recorded commit had too is a copy for another purpose, such as another target.
func (g *Goals) movedOutOfManage(k object.Key, r object.Record) string {
	files := g.Objects().Unlisted(k, r)
	if len(files) == 0 {
		return ""
	}
	recorded := g.recordedFiles(r.Seen)
	if recorded == nil {
		return fmt.Sprintf("its file may have been moved to %s; if so, list that in manage.%s. If not, run `git fetch --unshallow`", files[0], k.Kind.Setting())
	}
	defer recorded.Close()
	for _, file := range files {
		if _, err := fs.Stat(recorded.FS, file); err != nil {
			return fmt.Sprintf("its file was moved to %s; list that in manage.%s to keep it, remove the file to prune it", file, k.Kind.Setting())
		}
	}
	return ""
}

func (g *Goals) judgeObjectRemoval(k object.Key, r object.Record, declared *identity.Project, byHand string) policy.Removal {
	project := g.Objects()
	missing := policy.Missing{
		Key: job.Key{Region: project.Region, Namespace: k.Namespace, ID: k.Name}, Record: r.Shared(),
		Head: g.head, Standing: g.standing(r.Shared()), Project: declared, ByHand: byHand,
	}
	if g.hasAncestry() {
		missing.Standing = g.standingInClone(r.Shared())
	}
	verdict := policy.JudgeRemoval(missing)
	if verdict.Doubt == "" || !g.hasAncestry() || r.Seen.ID == "" || !missing.Standing.Follows() {
		return verdict
	}
	if earlier := g.source.Ancestry.objectsAt(r.Seen.ID); earlier != nil && earlier.Files[r.File].Fault == nil {
		missing.Earlier = earlier.Identities(k.Kind, earlier.Objects)
		return policy.JudgeRemoval(missing)
	}
	return verdict
}

// objectsAt returns the objects of another commit, or nil if the clone lacks it.
func (c *checkout) objectsAt(commit string) *object.Project {
	project := c.projectAt(commit)
	if project == nil {
		return nil
	}
	return loaded.Of(project).Objects
}
