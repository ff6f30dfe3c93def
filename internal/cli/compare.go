package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/compare"
	"github.com/jobctl/jobctl/internal/job/verify"
	"github.com/jobctl/jobctl/internal/policy"
	"github.com/jobctl/jobctl/internal/report"
	"github.com/jobctl/jobctl/internal/source/git"
	"github.com/jobctl/jobctl/internal/text/redact"
	"github.com/jobctl/jobctl/internal/text/words"
	"github.com/jobctl/jobctl/spec"
)

type compareOptions struct {
	offlineOptions
	format   report.Format
	detailed bool
}

func newCompareCmd(t *terminal) *cobra.Command {
	var o compareOptions
	cmd := &cobra.Command{
		Use:   "compare TARGET1 TARGET2 [JOB...]",
		Short: "Show how the jobs of two targets differ, without a cluster",
		Long: `Show how the jobs of two targets differ in the files: each field and rollout setting as
"first → second", and the jobs that only one target has. JOB may be a glob.`,
		Example: `  jobctl compare staging prod
  jobctl compare staging prod web 'api-*'
  jobctl compare staging prod --ref origin/main --output markdown`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) < 2 || args[0] == "" || args[1] == "" {
				return errors.New("compare needs two targets, as in: jobctl compare staging prod")
			}
			return nil
		},
		RunE: func(c *cobra.Command, args []string) error {
			result := report.Comparison{From: args[0], To: args[1]}
			if err := o.compare(c.Context(), &result, args[2:]); err != nil {
				result.Errors = []diff.Problem{problemOf(err)}
			}
			switch err := t.printer(o.format).Comparison(result); {
			case err != nil:
				return err
			case len(result.Errors) > 0:
				return exitError
			case o.detailed && result.Differs():
				return exitPending
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&o.detailed, "detailed-exitcode", false, "exit 2 when a job differs")
	addOutputFlag(cmd, &o.format, report.Text, report.JSON, report.Markdown)
	addShowSecretsFlag(cmd, &o.showSecrets)
	o.source.register(cmd)
	o.connection.registerScope(cmd)
	return cmd
}

func (o *compareOptions) compare(ctx context.Context, c *report.Comparison, jobs []string) error {
	if o.source.target != "" {
		return errors.New("compare takes its two targets as arguments; leave out --target")
	}
	snapshot, err := o.source.open(ctx)
	if err != nil {
		return err
	}
	defer snapshot.Close()
	from, to, err := o.loadBoth(snapshot, c, jobs)
	if err != nil {
		return err
	}
	secrets := redactorOf(to, o.showSecrets)
	checks := []targetCheck{
		{target: c.From, Check: report.Check{Errors: problemsOf(from.Errors, secrets), Warnings: problemsOf(from.Warnings, secrets)}},
		{target: c.To, Check: report.Check{Errors: problemsOf(to.Errors, secrets), Warnings: problemsOf(to.Warnings, secrets)}},
	}
	problems := mergeChecks(checks)
	c.Errors, c.Warnings = problems.Errors, problems.Warnings
	for _, pair := range pairJobs(from.Specs, to.Specs) {
		s := cmp.Or(pair.to, pair.from)
		j := report.Compared{Key: diff.KeyOf(s), File: s.File}
		broken := slices.ContainsFunc(c.Errors, func(e diff.Problem) bool { return e.Job == s.ID || e.File == s.File })
		switch {
		case pair.from != nil && pair.to != nil:
			j.Changes = append(pair.changes(secrets), pair.freezeChanges(from.Freezes, to.Freezes)...)
		case broken:
			continue
		case pair.to == nil:
			j.OnlyIn = c.From
		default:
			j.OnlyIn = c.To
		}
		j.Differs = j.OnlyIn != "" || len(j.Changes) > 0
		c.Jobs = append(c.Jobs, j)
	}
	return nil
}

// loadBoth loads each target with the globs that match a job of it. A glob has to match in one.
func (o *compareOptions) loadBoth(snapshot *git.Snapshot, c *report.Comparison, globs []string) (from, to *spec.Project, err error) {
	var projects [2]*spec.Project
	misses := map[string]error{}
	for i, target := range []string{c.From, c.To} {
		flags, cache := o.projectFlags, new(spec.Cache)
		flags.source.target = target
		if projects[i], err = flags.parse(snapshot, cache); err != nil {
			return nil, nil, err
		}
		if len(globs) == 0 {
			continue
		}
		var matching []string
		for _, glob := range globs {
			flags.source.jobs = []string{glob}
			switch _, err := flags.parse(snapshot, cache); {
			case err == nil:
				matching = append(matching, glob)
			case i == 0:
				misses[glob] = err
			case misses[glob] != nil:
				return nil, nil, err
			}
		}
		if flags.source.jobs = matching; len(matching) == 0 {
			projects[i] = &spec.Project{Sensitive: projects[i].Sensitive}
		} else if projects[i], err = flags.parse(snapshot, cache); err != nil {
			return nil, nil, err
		}
	}
	return projects[0], projects[1], nil
}

// A jobPair is one job in two targets. Either may be nil.
type jobPair struct{ from, to *spec.Spec }

// pairJobs goes by ID, since each target may have a namespace of its own. A job whose ID
// differs too, as api-staging and api-prod do, is known by its file.
func pairJobs(from, to []*spec.Spec) (pairs []jobPair) {
	from, to = slices.Clone(from), slices.Clone(to)
	for _, same := range []func(a, b *spec.Spec) bool{
		func(a, b *spec.Spec) bool { return a.ID == b.ID && a.File == b.File },
		func(a, b *spec.Spec) bool { return a.ID == b.ID },
		func(a, b *spec.Spec) bool { return a.File == b.File && a.SourceFile == b.SourceFile },
	} {
		from = slices.DeleteFunc(from, func(a *spec.Spec) bool {
			i := slices.IndexFunc(to, func(b *spec.Spec) bool { return same(a, b) })
			if i >= 0 {
				pairs = append(pairs, jobPair{a, to[i]})
				to = slices.Delete(to, i, i+1)
			}
			return i >= 0
		})
	}
	for _, a := range from {
		pairs = append(pairs, jobPair{from: a})
	}
	for _, b := range to {
		pairs = append(pairs, jobPair{to: b})
	}
	slices.SortStableFunc(pairs, func(a, b jobPair) int { return cmp.Compare(cmp.Or(a.to, a.from).ID, cmp.Or(b.to, b.from).ID) })
	return pairs
}

func (p jobPair) changes(secrets *redact.Redactor) (changes []diff.Change) {
	// KeepLive keeps random values, which differ at each load, from counting.
	for _, c := range compare.Changes(p.from.Job, p.to.KeepLive(p.from.Job), secrets) {
		changes = append(changes, diff.Change{Path: c.Path, Kind: diff.ChangeKind(c.Kind), Old: c.Old, New: c.New, Unified: c.Unified, Redacted: c.Redacted})
	}
	from, to := rolloutSettings(p.from.Settings), rolloutSettings(p.to.Settings)
	for i, s := range from {
		if s.value != to[i].value {
			changes = append(changes, diff.Change{Path: "rollout." + s.name, Kind: diff.FieldEdited, Old: s.value, New: to[i].value})
		}
	}
	return changes
}

// freezeChanges compares the freeze blocks that cover the job.
func (p jobPair) freezeChanges(from, to []spec.Freeze) []diff.Change {
	before, after := freezesOver(p.from, from), freezesOver(p.to, to)
	if before == after {
		return nil
	}
	return []diff.Change{{Path: "freeze", Kind: diff.FieldEdited, Old: before, New: after}}
}

func freezesOver(s *spec.Spec, blocks []spec.Freeze) string {
	var texts []string
	for _, b := range blocks {
		if (policy.Freeze{Jobs: b.Jobs}).Covers(job.Key(diff.KeyOf(s))) {
			texts = append(texts, fmt.Sprintf("%s: %s %s for %s", b.Name, b.Cron, b.Zone, words.Duration(b.Duration)))
		}
	}
	slices.Sort(texts)
	return "[" + strings.Join(texts, "; ") + "]"
}

type namedSetting struct{ name, value string }

func rolloutSettings(s spec.Settings) []namedSetting {
	return []namedSetting{
		{"depends_on", fmt.Sprintf("[%s]", strings.Join(s.DependsOn, ", "))},
		{"canary", cmp.Or(string(s.Canary), "unset")},
		{"pending", string(cmp.Or(s.Pending, spec.PendingWait))},
		{"failed", string(cmp.Or(s.Failed, spec.FailedRevert))},
		{"pacing", string(cmp.Or(s.Pacing, spec.PacingNative))},
		{"drift", string(cmp.Or(s.Drift, spec.DriftCorrect))},
		{"prune", strconv.FormatBool(!s.Protected)},
		{"verify", verifyBlocks(s.Verify)},
	}
}

func verifyBlocks(blocks []spec.Verification) string {
	var texts []string
	for _, b := range blocks {
		texts = append(texts, strings.TrimSuffix(b.Name+": "+verify.Demand(b)+": "+strings.Join(strings.Fields(b.Query), " "), ": "))
	}
	return "[" + strings.Join(texts, "; ") + "]"
}
