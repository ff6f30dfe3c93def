package cli

import (
	"slices"

	"github.com/spf13/cobra"
)

// Root returns the tree of commands, for generating documentation.
func Root() *cobra.Command { return newRoot(&terminal{}) }

func newRoot(t *terminal) *cobra.Command {
	root := &cobra.Command{
		Use:   "jobctl",
		Short: "Keep a Nomad cluster running the jobs in a Git repository",
		Long: `jobctl keeps a Nomad cluster running the jobs in a Git repository, with never
more than two versions of a job at once. It connects as the nomad CLI does.

Exit codes: 0 done, 1 error, 2 something to do (with --detailed-exitcode),
3 a rollout failed, 4 out of time or blocked.`,
		Example: `  jobctl plan         # what would change
  jobctl apply        # change it, and follow each rollout to its end
  jobctl force web    # get a failed or stalled job running`,
		Version:           currentVersion(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		DisableAutoGenTag: true,
	}
	root.PersistentPreRun = func(c *cobra.Command, _ []string) { t.hints = newHints(c, nil) }
	root.SetIn(t.In)
	root.SetOut(t.Out)
	root.SetErr(t.Err)
	root.SetVersionTemplate("jobctl {{.Version}}\n")
	root.SetUsageFunc(usage)
	root.SetFlagErrorFunc(explainFlagError)
	t.register(root.PersistentFlags())

	cobra.EnableCommandSorting = false
	addGroup(root, "Deploy",
		withPolicyOverride(newPlanCmd(t)),
		withPolicyOverride(newApplyCmd(t)),
		withPolicyOverride(newSyncCmd(t)),
		newFreezeCmd(t),
		newUnfreezeCmd(t),
	)
	addGroup(root, "Steer a job", slices.Concat([]*cobra.Command{withPolicyOverride(newForceCmd(t))}, newSteeringCmds(t))...)
	addGroup(root, "Look",
		newStatusCmd(t),
		newLogsCmd(t),
		newHistoryCmd(t),
		newWatchCmd(t),
	)
	addGroup(root, "Files",
		newValidateCmd(t),
		newRenderCmd(t),
		newCompareCmd(t),
		newSetCmd(t),
		newImportCmd(t),
	)
	root.AddCommand(newVersionCmd(t), newCompletionCmd(t))
	root.AddCommand(newAnswerCmds()...)
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, c := range commands {
		c.GroupID = title
		root.AddCommand(c)
	}
}
