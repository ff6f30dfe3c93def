package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/hidden"
	"github.com/jobctl/jobctl/internal/job"
)

// allowGlobs lets --job stand for a command's JOB.
func (o *requestOptions) allowGlobs(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&o.globs, "job", nil, "the jobs whose ID or NAMESPACE/ID matches `GLOB`; repeatable")
	named := cmd.Args
	cmd.Args = func(c *cobra.Command, args []string) error {
		if len(args) == 0 && len(o.globs) > 0 {
			return checkGlobs(o.globs)
		}
		return cmp.Or(named(c, args), checkGlobs(o.globs))
	}
}

// addMatching adds the jobs that the globs match, each job once.
func (w *workspace) addMatching(ctx context.Context, keys []diff.Key, globs []string) ([]diff.Key, error) {
	if len(globs) == 0 {
		return keys, nil
	}
	known, err := w.knownJobs(ctx)
	if err != nil {
		return nil, err
	}
	for _, glob := range globs {
		matching := slices.DeleteFunc(slices.Clone(known), func(k diff.Key) bool { return !job.Key(k).Matches(glob) })
		if len(matching) == 0 {
			return nil, fmt.Errorf("--job %q matches no job; `jobctl status` lists the jobs", glob)
		}
		for _, k := range matching {
			if !slices.Contains(keys, k) {
				keys = append(keys, k)
			}
		}
	}
	return keys, nil
}

// knownJobs returns the project's jobs or, without one, those in the chosen namespace or in all.
func (w *workspace) knownJobs(ctx context.Context) (keys []diff.Key, err error) {
	if project := w.source.Project; project != nil {
		for _, s := range project.Specs {
			keys = append(keys, diff.KeyOf(s))
		}
		return keys, nil
	}
	scope := job.Scope{Region: w.scope.Region, Namespace: cmp.Or(w.scope.Namespace, nomad.AllNamespaces)}
	stubs, _, err := hidden.Of(w.planner).Cluster.Client.ListJobs(ctx, nomad.Selection{Scope: scope}, 0)
	for _, stub := range stubs {
		if stub.ParentID == "" {
			keys = append(keys, diff.Key{Region: scope.Region, Namespace: stub.Namespace, ID: stub.ID})
		}
	}
	return keys, err
}
