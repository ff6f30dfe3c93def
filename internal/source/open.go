package source

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/jobctl/jobctl/internal/source/git"
	"github.com/jobctl/jobctl/spec"
)

// Options say where a project's files are, which values their variables get, and which
// cluster they are for.
type Options struct {
	Git    git.Options
	Target string
	// VarFiles, AllowRead and Paths are as the user typed them.
	Vars, VarFiles, AllowRead, Environ []string
	// AllowEnv names the variables of Environ that templates may read.
	AllowEnv []string
	// Jobs and Paths narrow a run.
	Jobs, Paths []string
	// Isolated judges each file alone, as the nomad CLI does.
	Isolated bool

	// Address is the cluster's. DefaultAddress says that nobody chose it.
	Address           string
	DefaultAddress    bool
	Namespace, Region string

	// Cache, if set, carries unchanged jobs over from the previous load.
	Cache *spec.Cache
}

// A Source is a loaded project and the commit that it came from. diff.Source publishes it,
// and describes the fields.
type Source struct {
	Project    *spec.Project
	Name       string
	Commit     string
	Time       time.Time
	Older      func(commit string, at time.Time) bool
	Incomplete func() string
	Ancestry   Ancestry
	Hint       func(message string) string
}

// Open is Locate and then Load. The caller closes the source.
func Open(ctx context.Context, o Options) (Source, error) {
	snapshot, err := o.Locate(ctx)
	if err != nil {
		return Source{}, err
	}
	s, err := o.Load(snapshot)
	if err != nil {
		_ = snapshot.Close()
		return Source{}, err
	}
	return s, nil
}

// Close releases the snapshot that the source was loaded from, if any.
func (s Source) Close() error {
	if s.Ancestry.checkout == nil {
		return nil
	}
	return s.Ancestry.snapshot.Close()
}

// Parse loads the project in a snapshot, for a command that needs no cluster.
func (o Options) Parse(snapshot *git.Snapshot) (*spec.Project, error) {
	options, err := o.specOptions(snapshot)
	if err != nil {
		return nil, err
	}
	return load(snapshot, options)
}

func load(snapshot *git.Snapshot, options spec.Options) (*spec.Project, error) {
	project, err := spec.Load(snapshot.FS, options)
	if err == nil && snapshot.Warning != "" {
		project.Warnings = append(project.Warnings, &spec.Error{Message: snapshot.Warning})
	}
	return project, err
}

// Load is Parse with every guard that a run against a cluster needs. The source is good for
// as long as the snapshot is open. If the cluster is not the target's, it comes with the error.
func (o Options) Load(snapshot *git.Snapshot) (Source, error) {
	options, err := o.specOptions(snapshot)
	if err != nil {
		return Source{}, err
	}
	project, err := load(snapshot, options)
	if err != nil {
		return Source{}, err
	}
	s := Source{
		Project: project, Name: snapshot.Project, Commit: snapshot.Commit, Time: snapshot.Time,
		Incomplete: func() string { return incomplete(snapshot) },
		Ancestry:   newAncestry(snapshot, options, project),
	}
	return s, o.checkAddress(project.Target)
}

func incomplete(snapshot *git.Snapshot) string {
	if snapshot.Sparse {
		return "the checkout is sparse"
	}
	switch changed, err := snapshot.Changed(); {
	case err != nil:
		return fmt.Sprintf("the checkout may be dirty (%v)", err)
	case changed != "":
		return fmt.Sprintf("the checkout is dirty: the change to %q is not committed", changed)
	}
	if gap := snapshot.Gap(); gap != (git.Gap{}) {
		return fmt.Sprintf("the checkout may lack files: %q %s", gap.Path, gap.Cause)
	}
	return ""
}

// onDisk reads a relative path as starting from -C, as git and make do.
func (o Options) onDisk(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(o.Git.Dir, name)
}

func (o Options) specOptions(snapshot *git.Snapshot) (spec.Options, error) {
	options := spec.Options{
		Dir: snapshot.Dir, Root: snapshot.Root, Ignored: snapshot.Ignored,
		Target: o.Target, Namespace: o.Namespace, Region: o.Region,
		Vars: o.Vars, Environ: o.Environ, AllowEnv: o.AllowEnv, Jobs: o.Jobs, Isolated: o.Isolated, Cache: o.Cache,
	}
	for _, name := range o.VarFiles {
		data, err := ReadSmallFile(o.onDisk(name))
		if err != nil {
			return options, fmt.Errorf("--var-file: %w", err)
		}
		options.VarFiles = append(options.VarFiles, spec.VarFile{Name: name, Data: data})
	}
	for _, dir := range o.AllowRead {
		abs, err := filepath.Abs(o.onDisk(dir))
		if err != nil {
			return options, fmt.Errorf("--allow-read: %w", err)
		}
		options.AllowRead = append(options.AllowRead, abs)
	}
	var err error
	options.Paths, err = o.selection(snapshot)
	return options, err
}

// largestFile bounds what a flag may name, which can be a pipe without an end.
const largestFile = 16 << 20

// ReadSmallFile reads a file that a flag names.
func ReadSmallFile(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, largestFile+1))
	if len(data) > largestFile {
		return nil, fmt.Errorf("%s is larger than %d MiB; check that it is the right file", name, largestFile>>20)
	}
	return data, err
}
