package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/jobctl/jobctl/internal/cluster/prometheus"
	"github.com/jobctl/jobctl/rollout"
)

// addPrometheusFlag fills in server from the environment, and lets the flag beat that.
// The variable is not the flag's default, which --help would print.
func addPrometheusFlag(cmd *cobra.Command, server *rollout.Prometheus) {
	*server = rollout.Prometheus{
		URL:      strings.TrimSpace(os.Getenv("JOBCTL_PROMETHEUS_URL")),
		Token:    strings.TrimSpace(os.Getenv("JOBCTL_PROMETHEUS_TOKEN")),
		Username: os.Getenv("JOBCTL_PROMETHEUS_USERNAME"),
		Password: os.Getenv("JOBCTL_PROMETHEUS_PASSWORD"),
	}
	cmd.Flags().Func("prometheus-url", "`URL` that verify blocks query (JOBCTL_PROMETHEUS_URL)", func(url string) error {
		server.URL = url
		return nil
	})
}

func checkPrometheus(server rollout.Prometheus) error {
	if err := prometheus.Config(server).Check(); err != nil {
		return fmt.Errorf("%w (--prometheus-url, JOBCTL_PROMETHEUS_*)", err)
	}
	return nil
}
