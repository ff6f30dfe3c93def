package decide

import (
	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/spec"
)

// A Command is what a run wants of a job. Package rollout publishes most of them.
type Command string

// The commands.
const (
	Apply     Command = "apply"
	Await     Command = "await" // wait for a job that another run is to apply
	Prune     Command = "prune"
	HealLive  Command = "heal" // heal the live spec, with none in Git
	Force     Command = "force"
	Replace   Command = "replace"
	Promote   Command = "promote"
	Pause     Command = "pause"
	Resume    Command = "resume"
	Abort     Command = "abort"
	Rollback  Command = "rollback"
	Suspend   Command = "suspend"
	Unsuspend Command = "unsuspend"
)

// Urgent reports whether the command takes the job's lease at once.
func (c Command) Urgent() bool { return c == Abort || c == Rollback || c == Suspend }

// SteersDeployment reports whether the command is about a deployment alone, and not the record.
func (c Command) SteersDeployment() bool { return c == Promote || c == Pause || c == Resume }

// A Goal is a command with all that bears on it.
type Goal struct {
	Command Command
	// Desired is nil for a job that is not in Git.
	Desired  *state.Desired
	Settings spec.Settings

	Owner record.Owner
	// AliasProject is another name under which the project may have recorded jobs, or "".
	AliasProject string
	Commit       record.Commit
	// Behind says why Commit may not overwrite the one in the observed record, or is "".
	Behind string
	// Clean says that the files are those of Commit, and GivenVars that the caller has set variables.
	Clean, GivenVars bool
	// Origin is what a later run needs to prove that a commit removed the job.
	Origin record.Origin

	Supersede, AllowMixed, RetryFailed, Adopt bool
	// Unverified promotes whatever Nomad would, with no look at tasks, checks and verifications.
	Unverified             bool
	Promote, WaitPromotion bool
	Purge                  bool
	// Withheld says why a new spec may not be submitted: a job that it depends on is not well.
	Withheld string
	// Frozen describes the freeze that holds the job, or is "". It continues "the job is".
	Frozen string
	// NoPrometheus says that the run would have to verify, and has no server to ask. A plan asks none.
	NoPrometheus bool
	// To is the version that a rollback is asked to return to.
	To *uint64
	// By is who asks, and Suspension what a suspend stores.
	By         string
	Suspension record.Suspension
	// SuspensionEnd goes with Suspension. SuspensionOver says that the one in the record has run out.
	SuspensionEnd  record.SuspensionEnd
	SuspensionOver bool
}

// Memory is what one run knows of its own doing. Losing it costs a repeated
// evaluation at most; whatever must happen only once is in the record.
type Memory struct {
	// Following says that the goal's spec has been live, as Version of the job that
	// was created at Created. From then on the run submits nothing.
	Following        bool
	Created, Version uint64
	// Sent is the intent whose write Nomad has confirmed to this run.
	// FromGit says that it was the spec in Git, as it stands there.
	Sent    *record.Intent
	FromGit bool
	// Covered says that the record has been given the run's owner and commit.
	Covered bool
	// Begun says that the command's own first step is in the record or done.
	Begun bool
	// Watched says that the run has seen a rollout under way.
	Watched bool
	// Found is the index of the newest allocation at the run's first look, once Looked.
	Looked bool
	Found  uint64
	// SawDown says that the run has waited for an allocation to get healthy.
	SawDown bool
	// Restarted says that the run has replaced the allocations that waited for a restart.
	Restarted bool
	// Reverted says that the gate has had its one revert.
	Reverted bool
	// Rung is how far up the healing ladder the run is.
	Rung int
	// Retried says that the run has retried the job. Allocations placed up to
	// the index Since are from before that.
	Retried bool
	Since   uint64
	// Driven is the newest allocation's index when a standing rollout was last pushed on.
	Driven uint64
	// Unlocked says that the failed allocations have been marked, under a retry's interim spec or in a batch job.
	Unlocked bool
	// Launched says that the run has just launched the periodic job.
	Launched bool
	// Paced says that the run has taken its own spec into a strictly paced rollout.
	Paced bool
	// Refilled is the index of the stage of that rollout which was last evaluated.
	Refilled uint64
	// Base is the spec that a replacement started from.
	Base *api.Job
}
