package cli

import (
	"github.com/spf13/cobra"

	"github.com/jobctl/jobctl/rollout"
)

func newForceCmd(t *terminal) *cobra.Command {
	o := requestOptions{request: rollout.Request{Command: rollout.Force}}
	var replace bool
	cmd := &cobra.Command{
		Use:   "force JOB...",
		Short: "Get a failed, stalled or degraded job running; run a batch job again",
		Long: `Diagnose each job and take the least disruptive step that gets its full count running.
Healthy allocations keep their processes. A held spec is submitted again, a finished
batch job runs again, and a periodic job is launched now.

Outside a project it works from the live spec.`,
		Example: `  jobctl force web
  jobctl force web --dry-run
  jobctl force web --replace    # after an image tag moved or a secret was rotated
  jobctl force shop/migrate`,
		Args: needJobs(true),
		PreRun: func(*cobra.Command, []string) {
			if replace {
				o.request.Command = rollout.Replace
			}
		},
	}
	cmd.Flags().BoolVar(&replace, "replace", false, "replace every allocation, health-gated and at the job's own pace")
	o.rollout.register(cmd)
	addGateFlags(cmd, &o.options)
	addIgnoreFreezeFlag(cmd, &o.options)
	return o.complete(t, cmd)
}
