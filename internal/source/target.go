package source

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/cluster"
	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/decide"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/loaded"
	"github.com/jobctl/jobctl/internal/policy"
	"github.com/jobctl/jobctl/internal/source/git"
	"github.com/jobctl/jobctl/internal/text/words"
	"github.com/jobctl/jobctl/spec"
)

// A NoTargetError says that a run chose no target, on a cluster that belongs to these.
type NoTargetError struct {
	Address string
	Targets []string
}

func (e *NoTargetError) Error() string {
	var quoted, flags []string
	for _, name := range e.Targets {
		quoted = append(quoted, fmt.Sprintf("%q", name))
		flags = append(flags, "--target "+words.ShellWord(name))
	}
	return fmt.Sprintf("the cluster at %s is that of target %s, and no target was chosen, so the jobs would not get its values; add %s",
		e.Address, strings.Join(quoted, " and of target "), strings.Join(flags, " or "))
}

// CheckTargetChosen refuses a run without a target against a target's address, unless the
// project has applied jobs or objects there without one before.
func CheckTargetChosen(ctx context.Context, client *api.Client, s Source) error {
	if s.Project == nil || s.Project.Target.Name != "" {
		return nil
	}
	refusal := &NoTargetError{Address: canonicalAddress(client.Address())}
	for _, t := range s.Project.Targets {
		if t.Address != "" && canonicalAddress(t.Address) == refusal.Address {
			refusal.Targets = append(refusal.Targets, t.Name)
		}
	}
	if len(refusal.Targets) == 0 {
		return nil
	}
	c, goals := cluster.New(client), NewGoals(s, decide.Goal{})
	for _, region := range regionsOf(s.Project) {
		if _, err := c.List(ctx, cluster.Subject{Region: region}, cluster.Variables, 0); err != nil {
			return err
		}
		keys, _ := c.Book.Keys(region)
		for _, k := range keys {
			if r, err := c.Book.Cached(k); err == nil && goals.Owns(r.Owner) && r.File != "" {
				return nil
			}
		}
	}
	if objects := loaded.Of(s.Project).Objects; objects != nil {
		ledger := c.Objects(objects.Region).Ledger
		if err := ledger.Load(ctx); err != nil {
			return err
		}
		records, _ := ledger.Records()
		for _, r := range records {
			if goals.Owns(r.Owner) {
				return nil
			}
		}
	}
	return refusal
}

func regionsOf(project *spec.Project) []string {
	regions := []string{""}
	for _, s := range project.Specs {
		if !slices.Contains(regions, s.Region) {
			regions = append(regions, s.Region)
		}
	}
	return regions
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
	for _, e := range g.Project.Excluded {
		if e.File == r.File {
			return e.File
		}
	}
	// No target may have the file any more, as when the one include that named it was removed.
	for _, skipped := range g.Project.PassedOver {
		holdsFile := skipped.File == r.File || strings.HasPrefix(r.File, skipped.File+"/")
		if holdsFile && leftOutBySettings(skipped) && !g.Project.Left(r.File, k.Namespace, k.ID) {
			return r.File
		}
	}
	return g.movedOutOfScope(k, r)
}

func leftOutBySettings(skipped spec.PassedOver) bool {
	return strings.HasSuffix(skipped.Reason, " in "+SettingsFile)
}

// movedOutOfScope finds a job's file where include or exclude hides it, as after its folder was
// renamed. A file that the recorded commit had too is another one, such as another target's.
func (g *Goals) movedOutOfScope(k job.Key, r record.Record) string {
	if !g.Project.Left(r.File, k.Namespace, k.ID) {
		return ""
	}
	files := loaded.Of(g.Project).OutOfScope()
	gone := g.hasAncestry() && !exists(g.source.Ancestry.snapshot.FS, r.File)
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
		case recorded != nil && exists(recorded.FS, file.Name):
		case named(file):
			return file.Name
		case recorded != nil && sameFile(recorded.FS, r.File, g.source.Ancestry.snapshot.FS, file.Name):
			return file.Name
		}
	}
	return ""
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

// Hint adds the run's flags to the commands that a message suggests.
func (g *Goals) Hint(message string) string {
	if g.source.Hint == nil {
		return message
	}
	return g.source.Hint(message)
}
