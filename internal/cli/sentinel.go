package cli

import (
	"github.com/spf13/cobra"

	"github.com/jobctl/jobctl/internal/cluster/nomad"
)

// withPolicyOverride gives a command the flag, for every request that it makes.
func withPolicyOverride(cmd *cobra.Command) *cobra.Command {
	override := cmd.Flags().Bool("policy-override", false, "override soft-mandatory Sentinel policies")
	run := cmd.RunE
	cmd.RunE = func(c *cobra.Command, args []string) error {
		if *override {
			c.SetContext(nomad.WithPolicyOverride(c.Context()))
		}
		return run(c, args)
	}
	return cmd
}
