package diff

import (
	"github.com/jobctl/jobctl/internal/job/decide"
	"github.com/jobctl/jobctl/internal/source"
	"github.com/jobctl/jobctl/spec"
)

// A Source is a loaded project and the commit that it came from. Open returns one
// with all its guards; a program may also fill in these fields itself:
//
//   - Project *spec.Project
//   - Name string owns the project's jobs. Project.Name beats it. Without either, nothing is pruned.
//   - Commit string and Time time.Time are empty outside Git.
//   - Older func(commit string, at time.Time) bool reports whether Commit is older than a commit
//     that the ledger records. If it is nil, Ancestry decides, or else the times.
//   - Incomplete func() string says why files may be missing from the checkout, such as "the
//     checkout is sparse", or returns "". It is asked before pruning, and may be nil.
//   - Ancestry [Ancestry] orders commits, and proves that one removed a job. It may be zero.
//   - Hint func(message string) string, if set, rewrites each message that may suggest a command,
//     as the jobctl command does to add its flags.
//
// Older and Hint are called concurrently.
type Source source.Source

// Options change what a plan decides. The zero value is `jobctl plan`.
type Options struct {
	// Supersede ends an unfinished rollout instead of waiting for it.
	Supersede bool
	// AllowMixed skips the gate, so that more than two versions may run.
	AllowMixed bool
	// RetryFailed tries a held spec again.
	RetryFailed bool
	// AllowOlder lets a commit overwrite a newer one.
	AllowOlder bool
	// IgnoreFreeze lets changes through a freeze.
	IgnoreFreeze bool
	// Adopt takes over jobs that another project or target owns.
	Adopt bool
	// Pacing, if set, beats the setting of every job.
	Pacing spec.Pacing
	// Prune stops the jobs that were removed from Git. Purge also purges them.
	Prune, Purge bool
	// MaxPrune refuses to prune more jobs than this; 0 means DefaultMaxPrune.
	MaxPrune int
	// Only narrows the plan to these jobs. Such a plan prunes nothing.
	Only []Key
	// Quick leaves out the changes and the estimate of jobs that are to be
	// created, for a plan that is applied without being shown.
	Quick bool
	// Checks makes a plan look for failing jobs as a status always does: it also reads
	// the allocations' checks, and why a periodic job's last run failed.
	Checks bool
	// ShowSecrets turns redaction off.
	ShowSecrets bool
}

// DefaultMaxPrune is the most jobs that one run prunes unless told otherwise.
const DefaultMaxPrune = 10

// goalsOf is the one place where a source and options become goals.
func goalsOf(s Source, o Options) *source.Goals {
	goals := source.NewGoals(source.Source(s), decide.Goal{
		Supersede: o.Supersede, AllowMixed: o.AllowMixed, RetryFailed: o.RetryFailed, Adopt: o.Adopt, Purge: o.Purge,
	})
	goals.Pacing, goals.AllowOlder = o.Pacing, o.AllowOlder
	goals.IgnoreFreeze = o.IgnoreFreeze
	return goals
}
