package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/report"
	"github.com/jobctl/jobctl/internal/source"
	"github.com/jobctl/jobctl/internal/source/git"
	"github.com/jobctl/jobctl/spec"
)

// projectFlags name a project and its cluster.
type projectFlags struct {
	source     sourceFlags
	connection connectionFlags
	cmd        *cobra.Command
}

func (f *projectFlags) register(cmd *cobra.Command) {
	f.cmd = cmd
	f.source.register(cmd)
	f.connection.register(cmd)
}

// options say how to open the project. The cache may be nil.
func (f *projectFlags) options(cache *spec.Cache) source.Options {
	o, config := f.source.options(), f.connection.config()
	o.Address, o.Namespace, o.Region, o.Cache = config.Address, config.Namespace, config.Region, cache
	o.DefaultAddress = f.connection.address == "" && os.Getenv("NOMAD_ADDR") == ""
	return o
}

// parse loads the project for a command that needs no cluster.
func (f *projectFlags) parse(snapshot *git.Snapshot, cache *spec.Cache) (*spec.Project, error) {
	defer collectLess()()
	return f.options(cache).Parse(snapshot)
}

// load loads the project with its guards. The source is good for as long as the snapshot is open.
func (f *projectFlags) load(snapshot *git.Snapshot, cache *spec.Cache) (diff.Source, error) {
	if cache == nil {
		defer collectLess()()
	}
	loaded, err := f.options(cache).Load(snapshot)
	loaded.Hint = newHints(f.cmd, loaded.Project).complete
	return diff.Source(loaded), err
}

// A workspace is a loaded project and a way to its cluster.
type workspace struct {
	snapshot *git.Snapshot // nil without a project
	source   diff.Source
	client   *api.Client
	planner  *diff.Planner
	// names is the source in which the names of jobs are looked up, also if source does without it.
	names diff.Source
	// scope holds the namespace and region that the user chose.
	scope diff.Key
}

func (w *workspace) close() {
	if w.snapshot != nil {
		_ = w.snapshot.Close()
	}
}

// open loads the project and connects.
func (f *projectFlags) open(ctx context.Context, t *terminal) (*workspace, error) {
	snapshot, err := f.source.open(ctx)
	if err != nil {
		return nil, err
	}
	w := &workspace{snapshot: snapshot}
	if w.source, err = f.load(snapshot, nil); err != nil {
		w.close()
		return nil, err
	}
	t.listPassedOver(w.source.Project)
	if w, err = f.connect(t, w); err != nil {
		return nil, err
	}
	if err := w.checkTargetChosen(ctx); err != nil {
		w.close()
		return nil, err
	}
	return w, nil
}

func (w *workspace) checkTargetChosen(ctx context.Context) error {
	return source.CheckTargetChosen(ctx, w.client, source.Source(w.source))
}

// openJobs is openIfAny, and finds the jobs that the arguments name.
func (f *projectFlags) openJobs(ctx context.Context, t *terminal, names []string) (*workspace, []diff.Key, error) {
	w, err := f.openIfAny(ctx, t)
	if err != nil {
		return nil, nil, err
	}
	keys, err := w.find(ctx, names)
	if err != nil {
		w.close()
		return nil, nil, err
	}
	return w, keys, nil
}

// openIfAny is open for a command that can work from the cluster alone: where
// there is no project, or one that does not load, the source is empty.
func (f *projectFlags) openIfAny(ctx context.Context, t *terminal) (*workspace, error) {
	// JOBCTL_TARGET may be set for the whole shell, and is dealt with below.
	typed := f.source.options()
	typed.Target = f.source.target
	insisted := typed.Insisted()
	snapshot, err := f.source.open(ctx)
	w := &workspace{snapshot: snapshot}
	if err == nil && typed.LikelyProject(snapshot) {
		w.source, err = f.load(snapshot, nil)
	}
	// A target that was not read is a check that was not made.
	if target := f.source.targetName(); err == nil && w.source.Project == nil && target != "" {
		err = fmt.Errorf("there is no %s here to define target %q; run this in the project, or unset JOBCTL_TARGET", source.SettingsFile, target)
	}
	switch project := w.source.Project; {
	case err != nil && (project != nil || f.source.targetName() != "" || (snapshot == nil && insisted)):
		w.close()
		return nil, err
	case err != nil:
		problem := problemOf(err)
		problem.Message += "\nworking from the cluster alone"
		t.warn(problem)
	case project != nil && !insisted && project.Name+project.Target.Name == "" && isEmpty(project):
		w.source = diff.Source{}
	case project != nil:
		t.listPassedOver(project)
	}
	if w, err = f.connect(t, w); err != nil {
		return nil, err
	}
	// Any other error comes again with the command's first request.
	if noTarget, ok := errors.AsType[*source.NoTargetError](w.checkTargetChosen(ctx)); ok {
		t.warn(diff.Problem{Message: noTarget.Error() + "\nworking from the cluster alone"})
		w.source = diff.Source{Hint: w.source.Hint}
	}
	return w, nil
}

func (f *projectFlags) connect(t *terminal, w *workspace) (_ *workspace, err error) {
	t.hints = newHints(f.cmd, w.source.Project)
	w.source.Hint = t.hints.complete
	w.names = w.source
	if w.client, err = f.connection.connect(); err != nil {
		w.close()
		return nil, err
	}
	w.planner, w.scope = diff.NewPlanner(w.client), f.connection.scope(w.source)
	return w, nil
}

// find resolves the names of jobs, each job once.
func (w *workspace) find(ctx context.Context, names []string) ([]diff.Key, error) {
	var keys []diff.Key
	for _, name := range names {
		key, err := w.planner.Find(ctx, w.names, name, w.scope)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return keys, nil
}

func (t *terminal) listPassedOver(project *spec.Project) {
	if !t.verbose {
		return
	}
	p := t.printer(report.Text)
	for _, file := range project.PassedOver {
		p.Say("skipped " + file.File + ": " + file.Reason)
	}
}
