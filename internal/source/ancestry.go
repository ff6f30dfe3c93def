package source

import (
	"bytes"
	"io/fs"
	"maps"
	"slices"
	"sync"

	"github.com/jobctl/jobctl/internal/job/identity"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/loaded"
	"github.com/jobctl/jobctl/internal/policy"
	"github.com/jobctl/jobctl/internal/ptr"
	"github.com/jobctl/jobctl/internal/source/git"
	"github.com/jobctl/jobctl/spec"
)

// An Ancestry answers questions about the commits around a source's. It has no exported
// name, since package diff publishes the type. The zero value knows nothing.
type Ancestry struct {
	*checkout
	// tip, if set, beats the snapshot's word on whether its commit is a remote's tip.
	tip TipFunc
}

// A TipFunc says how a daemon's commit counts against a recorded one, which is "" for a job
// that was never applied.
type TipFunc func(recorded string, order policy.CommitOrder) policy.Tip

// A checkout is the snapshot that a source was loaded from.
type checkout struct {
	snapshot *git.Snapshot
	options  spec.Options
	shallow  bool
	// edited holds the project's files that differ from the commit. It is nil in a clean tree.
	edited func() map[string]bool
	// readIgnored says that the project read files that Git ignores.
	readIgnored bool
	reading     sync.Mutex
	earlier     map[string]*spec.Project
}

func newAncestry(snapshot *git.Snapshot, options spec.Options, project *spec.Project) Ancestry {
	c := &checkout{snapshot: snapshot, options: options, shallow: snapshot.Shallow(), earlier: map[string]*spec.Project{}}
	files := slices.Collect(maps.Keys(ptr.Value(loaded.Of(project).Objects).Files))
	for _, s := range slices.Concat(project.Specs, project.Others) {
		files = append(files, s.File)
	}
	c.readIgnored = loaded.Of(project).Identities.ReadIgnored
	c.edited = sync.OnceValue(func() map[string]bool { return editedFiles(snapshot, files) })
	return Ancestry{checkout: c}
}

// Following returns the ancestry for a daemon, whose commit is a remote's tip only for a while.
func Following(a Ancestry, tip TipFunc) Ancestry {
	a.tip = tip
	return a
}

func (a Ancestry) standing(recorded string) policy.Standing {
	s := policy.Standing{Order: a.snapshot.Order(recorded), Shallow: a.shallow}
	switch {
	case a.tip != nil && s.Order != policy.SameCommit:
		s.Tip = a.tip(recorded, s.Order)
	case a.snapshot.Tip:
		s.Tip = policy.FetchedTip
	}
	return s
}

// remote identifies the repository in a record's note.
func (c *checkout) remote() string { return record.Digest(c.snapshot.Project) }

// hasShown reports whether the remote is known to have had a record's commit, so that only a
// force-push can have taken it away. order is the clone's word on that commit.
func (c *checkout) hasShown(r record.Record, order policy.CommitOrder) bool {
	origin, noted := r.Origin()
	switch {
	case origin.Remote == c.remote():
		return true
	case order == policy.UnknownCommit:
		return false
	}
	// A repository on disk also has the commits of its other branches. Without a note, that has to do.
	return c.snapshot.Fetched || !noted
}

// uncommitted reports whether a job may owe its identity to changes that are not committed.
func (c *checkout) uncommitted(j identity.Job) bool {
	edited := c.edited()
	// Variables and file functions take their values from other files.
	return edited[j.File] || ((edited != nil || c.readIgnored) && len(j.Vars()) > 0)
}

func editedFiles(snapshot *git.Snapshot, files []string) map[string]bool {
	if dirty, err := snapshot.Dirty(); err == nil && !dirty {
		return nil
	}
	committed, err := snapshot.At(snapshot.Commit)
	if err == nil {
		defer committed.Close()
	}
	edited := map[string]bool{}
	for _, file := range files {
		edited[file] = committed == nil || !sameFile(snapshot.FS, file, committed.FS, file)
	}
	return edited
}

// sameFile overlooks line endings, which Git may change on checkout.
func sameFile(a fs.FS, nameInA string, b fs.FS, nameInB string) bool {
	x, errX := fs.ReadFile(a, nameInA)
	y, errY := fs.ReadFile(b, nameInB)
	return errX == nil && errY == nil && bytes.Equal(bytes.ReplaceAll(x, []byte("\r"), nil), bytes.ReplaceAll(y, []byte("\r"), nil))
}

// at returns what the run's values define at another commit. It is nil if the clone lacks
// that commit, or if file does not load there.
func (c *checkout) at(commit, file string) *identity.Project {
	project := c.projectAt(commit)
	if project == nil || slices.ContainsFunc(project.Errors, func(e *spec.Error) bool { return e.File == file }) {
		return nil
	}
	return loaded.Of(project).Identities
}

func (c *checkout) projectAt(commit string) *spec.Project {
	c.reading.Lock()
	defer c.reading.Unlock()
	project, tried := c.earlier[commit]
	if !tried {
		project = c.load(commit)
		c.earlier[commit] = project
	}
	return project
}

func (c *checkout) load(commit string) *spec.Project {
	snapshot, err := c.snapshot.At(commit)
	if err != nil {
		return nil
	}
	defer snapshot.Close()
	o := c.options
	o.Ignored, o.Cache, o.Isolated, o.AllowUnusedVars = nil, nil, true, true
	project, err := spec.Load(snapshot.FS, o)
	if err != nil {
		return nil
	}
	// Only what at reads is kept, and not every spec of every commit.
	project.Specs, project.Others = nil, nil
	return project
}
