package cli

import (
	"errors"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/jobctl/jobctl/rollout"
)

// A steering is a command that steers one job. Its name is that of its rollout.Command.
type steering struct {
	command              rollout.Command
	short, long, example string
	flags                func(*cobra.Command, *requestOptions)
}

var steerings = []steering{{
	command: rollout.Promote,
	short:   "Promote a job's canaries",
	long: `Promote the canaries of the job's deployment, if their tasks run, their checks pass, they
have passed their verify blocks and the other groups are healthy. It returns once Nomad has
taken the request; apply or watch follows the rest of the rollout.`,
	example: `  jobctl promote web
  jobctl promote shop/web`,
	flags: func(cmd *cobra.Command, o *requestOptions) {
		cmd.Flags().BoolVar(&o.request.Unverified, "unverified", false, "promote although it is not verified, or a canary or another group is unwell")
	},
}, {
	command: rollout.Abort,
	short:   "End the rollout under way and return to the earlier spec",
	long: `End the job's rollout, return to the spec that ran before it, and follow that to its
end. The aborted spec is held: apply leaves it out until Git changes it.`,
	example: `  jobctl abort web
  jobctl abort web --dry-run`,
}, {
	command: rollout.Pause,
	short:   "Pause a job's deployment",
	long:    `Pause the job's deployment. A new spec waits at the gate until it is resumed and has ended.`,
	example: `  jobctl pause web`,
}, {
	command: rollout.Resume,
	short:   "Resume a paused deployment",
	long:    `Resume the job's paused deployment. It returns once Nomad has taken the request.`,
	example: `  jobctl resume web`,
}, {
	command: rollout.Rollback,
	short:   "Return to an earlier version of a job",
	long: `Return to the last stable version with another spec, or to the one that --to names, and
follow that to its end. The spec it leaves is held: apply leaves it out until Git changes it.`,
	example: `  jobctl rollback web
  jobctl history web && jobctl rollback web --to 12`,
	flags: func(cmd *cobra.Command, o *requestOptions) {
		cmd.Flags().Func("to", "`VERSION` to return to, as history numbers them", func(text string) error {
			version, err := strconv.ParseUint(text, 10, 64)
			if err != nil {
				return errors.New("give a version's number from `jobctl history`")
			}
			o.request.To = &version
			return nil
		})
		addGateFlags(cmd, &o.options)
	},
}, {
	command: rollout.Suspend,
	short:   "Keep apply and sync away from a job",
	long: `Keep apply and sync away from the job, as during an incident, until unsuspend. The job
runs on as it is, and status shows who asked and why.`,
	example: `  jobctl suspend web --reason "scaled by hand for the sale"
  jobctl suspend --job 'shop-*' --for 2h`,
	flags: func(cmd *cobra.Command, o *requestOptions) {
		cmd.Flags().StringVar(&o.request.Reason, "reason", "", "`TEXT` that status shows")
		addForFlag(cmd, &o.request.For)
		o.allowGlobs(cmd)
	},
}, {
	command: rollout.Unsuspend,
	short:   "Let apply and sync manage a job again",
	long:    `End a suspension. The next apply or sync brings the job back to what Git says.`,
	example: `  jobctl unsuspend web
  jobctl unsuspend --job 'shop-*'`,
	flags: func(cmd *cobra.Command, o *requestOptions) { o.allowGlobs(cmd) },
}}

func newSteeringCmds(t *terminal) []*cobra.Command {
	var commands []*cobra.Command
	for _, s := range steerings {
		o := &requestOptions{request: rollout.Request{Command: s.command}}
		cmd := &cobra.Command{Use: string(s.command) + " JOB", Short: s.short, Long: s.long, Example: s.example, Args: needJobs(false)}
		if s.flags != nil {
			s.flags(cmd, o)
		}
		o.rollout.registerPlain(cmd)
		commands = append(commands, o.complete(t, cmd))
	}
	return commands
}
