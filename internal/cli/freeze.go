package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/spf13/cobra"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/cluster/ledger"
	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/hidden"
	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/decide"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/policy"
	"github.com/jobctl/jobctl/internal/report"
	"github.com/jobctl/jobctl/internal/source"
	"github.com/jobctl/jobctl/rollout"
)

type freezeOptions struct {
	projectFlags
	format  report.Format
	timeout timeoutFlag
	globs   []string
	length  time.Duration
	reason  string
}

func newFreezeCmd(t *terminal) *cobra.Command {
	var o freezeOptions
	cmd := &cobra.Command{
		Use:   "freeze",
		Short: "Let no new spec into this project and target",
		Long: `Freeze the project and target now: apply, sync and the monitor submit no new spec, change
no object and prune nothing, and they leave drift as it is. Healing and steering go on, and a
rollout that has begun finishes. A second freeze of the same jobs replaces the first.`,
		Example: `  jobctl freeze --for 2h --reason "checkout is down"
  jobctl freeze --target prod --job 'shop-*'`,
	}
	addForFlag(cmd, &o.length)
	cmd.Flags().StringVar(&o.reason, "reason", "", "`TEXT` that plan and status show")
	return o.complete(t, cmd, "freeze only jobs whose ID or NAMESPACE/ID matches `GLOB`; repeatable", o.freeze)
}

func newUnfreezeCmd(t *terminal) *cobra.Command {
	var o freezeOptions
	cmd := &cobra.Command{
		Use:   "unfreeze",
		Short: "End the freezes that were begun by hand",
		Long: `End what jobctl freeze has begun for this project and target. A running sync then applies
the newest commit. The freeze blocks of jobctl.hcl stay in force.`,
		Example: `  jobctl unfreeze
  jobctl unfreeze --job 'shop-*'`,
	}
	return o.complete(t, cmd, "end only the freeze that was given this `GLOB`; repeatable", o.unfreeze)
}

func addForFlag(cmd *cobra.Command, length *time.Duration) {
	cmd.Flags().Func("for", "end by itself after `DURATION`", func(text string) error {
		d, err := time.ParseDuration(text)
		if err != nil || d < time.Second {
			return errors.New("give a duration such as 30m, 2h or 64h")
		}
		*length = d
		return nil
	})
}

// A freezer changes the freezes by hand of one project and target.
type freezer struct {
	*workspace
	*terminal
	book  *ledger.Book
	goals *source.Goals
}

// A freezeChange returns the sentence that says what it has done.
type freezeChange func(context.Context, freezer) (string, error)

func (o *freezeOptions) complete(t *terminal, cmd *cobra.Command, jobUsage string, change freezeChange) *cobra.Command {
	cmd.Args = func(c *cobra.Command, args []string) error {
		if len(args) > 0 {
			return fmt.Errorf("%s takes no job's name; name jobs with --job", c.Name())
		}
		return nil
	}
	cmd.RunE = func(c *cobra.Command, _ []string) error {
		p := t.printer(o.format)
		done, freezes, err := o.run(c.Context(), t, change)
		if err != nil {
			return refuse(p, c.Name(), err)
		}
		p.Hint = t.hints.complete
		return p.Freezes(done, freezes)
	}
	cmd.Flags().StringArrayVar(&o.globs, "job", nil, jobUsage)
	addOutputFlag(cmd, &o.format, report.Text, report.JSON)
	o.timeout.register(cmd)
	o.register(cmd)
	return cmd
}

// run returns what was done, and the freezes that are in force afterwards.
func (o *freezeOptions) run(ctx context.Context, t *terminal, change freezeChange) (string, []diff.Freeze, error) {
	if err := checkGlobs(o.globs); err != nil {
		return "", nil, err
	}
	slices.Sort(o.globs)
	o.globs = slices.Compact(o.globs)
	ctx, cancel := within(ctx, time.Now(), o.timeout.limit())
	defer cancel()
	w, err := o.open(ctx, t)
	if err != nil {
		return "", nil, err
	}
	defer w.close()
	shared := hidden.Of(w.planner)
	f := freezer{w, t, shared.Cluster.Book, shared.Goals(w.source, diff.Options{})}
	if err := f.list(ctx); err != nil {
		return "", nil, err
	}
	if f.noProject() {
		return "", nil, errors.New("there is no project here; run this in the project, or name it with -C or --repo")
	}
	done, err := change(ctx, f)
	if err == nil {
		err = f.list(ctx)
	}
	if err != nil {
		return "", nil, err
	}
	freezes, err := f.goals.Freezes(ctx, f.book)
	return done, freezes.InForce, err
}

func checkGlobs(globs []string) error {
	for _, glob := range globs {
		if glob == "" || !doublestar.ValidatePattern(glob) {
			return fmt.Errorf("--job %q is not a valid glob; give a pattern such as 'shop-*', and close each [ and {", glob)
		}
	}
	return nil
}

func (f freezer) list(ctx context.Context) error {
	regions := map[string]bool{f.scope.Region: true}
	for _, s := range f.source.Project.Specs {
		regions[diff.KeyOf(s).Region] = true
	}
	for region := range regions {
		if _, _, err := f.book.Load(ctx, job.Scope{Region: region, Namespace: nomad.AllNamespaces}, 0); err != nil {
			return err
		}
	}
	return nil
}

// noProject catches a run in the wrong folder, which would seem to have worked.
func (f freezer) noProject() bool {
	project := f.source.Project
	declares := project.Name != "" || len(project.Specs)+len(project.Errors) > 0 || f.goals.Objects() != nil
	return !declares && len(f.book.FreezeScopes(f.goals.Owner)) == 0
}

// jobs returns the project's jobs, also those that only the ledger still has.
func (f freezer) jobs() (keys []job.Key) {
	for _, s := range f.source.Project.Specs {
		keys = append(keys, job.Key(diff.KeyOf(s)))
	}
	recorded, _ := f.book.Keys(f.scope.Region)
	for _, k := range recorded {
		if r, err := f.book.Cached(k); err == nil && f.goals.Owns(r.Owner) && r.Applied.Outcome != record.Pruned {
			keys = append(keys, k)
		}
	}
	return keys
}

func sortedScopes(scopes map[job.Scope]bool) []job.Scope {
	return slices.SortedFunc(maps.Keys(scopes), func(x, y job.Scope) int {
		return cmp.Or(cmp.Compare(x.Region, y.Region), cmp.Compare(x.Namespace, y.Namespace))
	})
}

// scopes returns the namespaces that get a copy of a freeze.
func (f freezer) scopes() []job.Scope {
	scopes := map[job.Scope]bool{}
	for _, s := range f.book.FreezeScopes(f.goals.Owner) {
		scopes[s] = true
	}
	for _, k := range f.jobs() {
		scopes[k.Scope()] = true
	}
	if len(scopes) == 0 {
		scopes[job.Scope{Region: f.scope.Region, Namespace: cmp.Or(f.scope.Namespace, "default")}] = true
	}
	return sortedScopes(scopes)
}

func (o *freezeOptions) freeze(ctx context.Context, f freezer) (string, error) {
	jobs := f.jobs()
	for _, glob := range o.globs {
		if !slices.ContainsFunc(jobs, func(k job.Key) bool { return k.Matches(glob) }) {
			f.warn(diff.Problem{Message: fmt.Sprintf("--job %q matches no job yet; `jobctl status` lists the jobs", glob)})
		}
	}
	now := time.Now()
	freeze := record.Freeze{
		By: rollout.For(f.planner, rollout.Options{}).Who(ctx), Reason: record.Brief(f.goals.Secrets().Text(o.reason)),
		Jobs: o.globs, Since: now.Unix(),
	}
	if o.length > 0 {
		freeze.Until = now.Add(o.length).Unix()
	}
	replace := func(stored []record.Freeze) []record.Freeze {
		return append(slices.DeleteFunc(stored, func(s record.Freeze) bool { return s.Over(now) || slices.Equal(s.Jobs, o.globs) }), freeze)
	}
	// One copy is enough for every token that may list it, and a namespace may not exist yet.
	var failures []diff.Problem
	var last error
	stored := map[string]bool{}
	for _, s := range f.scopes() {
		err := f.book.EditFreezes(ctx, s, f.goals.Owner, replace)
		stored[s.Region] = stored[s.Region] || err == nil
		if err != nil {
			last = err
			failures = append(failures, diff.Problem{Message: fmt.Sprintf("a token that sees only namespace %s will miss the freeze: %v", s.Namespace, err)})
		}
	}
	if slices.Contains(slices.Collect(maps.Values(stored)), false) {
		return "", last
	}
	f.warn(failures...)
	return "Froze " + f.describeOwner() + ".", nil
}

func (f freezer) describeOwner() string { return decide.Describe(f.goals.Owner) }

func (o *freezeOptions) unfreeze(ctx context.Context, f freezer) (string, error) {
	now := time.Now()
	ended := false
	end := func(stored []record.Freeze) []record.Freeze {
		rest, changed := policy.Unfreeze(stored, o.globs, now)
		ended = ended || changed
		return rest
	}
	for _, s := range f.book.FreezeScopes(f.goals.Owner) {
		if err := f.book.EditFreezes(ctx, s, f.goals.Owner, end); err != nil {
			return "", err
		}
	}
	if ended {
		return "Unfroze " + f.describeOwner() + ".", nil
	}
	// A token that may not list the ledger finds no freeze either.
	for _, s := range f.scopes() {
		if err := f.book.CheckReadable(ctx, s); err != nil {
			return "", err
		}
	}
	if len(o.globs) > 0 {
		return "", fmt.Errorf("no freeze of %s was given --job %s; `jobctl status` shows the freezes", f.describeOwner(), strings.Join(o.globs, " or "))
	}
	return "There is no freeze by hand of " + f.describeOwner() + ".", nil
}
