package source

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/cluster"
	"github.com/jobctl/jobctl/internal/hidden"
	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/decide"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/policy"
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
		if _, _, err := c.Refresh(ctx, region, cluster.Variables, 0); err != nil {
			return err
		}
		keys, _ := c.Book.Keys(region)
		for _, k := range keys {
			if r, err := c.Book.Cached(k); err == nil && goals.Owns(r.Owner) && r.File != "" {
				return nil
			}
		}
	}
	if objects := hidden.Of(s.Project); objects != nil {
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
	file := g.excludedFile(k, r)
	if file == "" || r.Applied.Outcome == record.Pruned {
		return policy.Removal{}, false
	}
	if _, defined := g.identities().Find(k.Namespace, k.ID); defined {
		return policy.Removal{}, false
	}
	return policy.Excluded(k, g.Owner.Target, file), true
}

func (g *Goals) excludedFile(k job.Key, r record.Record) string {
	if g.identities() == nil {
		return ""
	}
	if g.Owner.Target == "" {
		return g.movedOutOfScope(k, r)
	}
	for _, e := range g.Project.Excluded {
		if e.File == r.File || g.movedTo(e, k, r) {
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

// movedOutOfScope finds a job's file where include or exclude hides it, as after its folder was renamed.
func (g *Goals) movedOutOfScope(k job.Key, r record.Record) string {
	if !g.hasAncestry() || !g.Project.Left(r.File, k.Namespace, k.ID) {
		return ""
	}
	snapshot := g.source.Ancestry.snapshot
	if exists(snapshot.FS, r.File) {
		return ""
	}
	for _, file := range g.outOfScope()[path.Base(r.File)] {
		if !g.source.Ancestry.had(r.Seen.ID, file) {
			return file
		}
	}
	return ""
}

// filesOutOfScope lists the files that include or exclude hides, by their base names.
func (g *Goals) filesOutOfScope() map[string][]string {
	snapshot, files := g.source.Ancestry.snapshot, map[string][]string{}
	g.source.Ancestry.reading.Lock()
	defer g.source.Ancestry.reading.Unlock()
	for _, skipped := range g.Project.PassedOver {
		if !leftOutBySettings(skipped) {
			continue
		}
		_ = fs.WalkDir(snapshot.FS, skipped.File, func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
			case entry.IsDir() && snapshot.Ignored(name, true):
				return fs.SkipDir
			case !entry.IsDir() && !snapshot.Ignored(name, false):
				files[entry.Name()] = append(files[entry.Name()], name)
			}
			return nil
		})
	}
	return files
}

// movedTo tells a job's new file from another target's file for the same ID, which stood beside it.
func (g *Goals) movedTo(e spec.Exclusion, k job.Key, r record.Record) bool {
	if e.Job != k.ID || !g.Project.Left(r.File, k.Namespace, k.ID) {
		return false
	}
	return !g.hasAncestry() || !g.source.Ancestry.had(r.Seen.ID, e.File)
}

// had reports whether a commit is in the clone, and has the file.
func (c *checkout) had(commit, file string) bool {
	c.reading.Lock()
	defer c.reading.Unlock()
	snapshot, err := c.snapshot.At(commit)
	if err != nil {
		return false
	}
	defer snapshot.Close()
	return exists(snapshot.FS, file)
}

// Hint adds the run's flags to the commands that a message suggests.
func (g *Goals) Hint(message string) string {
	if g.source.Hint == nil {
		return message
	}
	return g.source.Hint(message)
}
