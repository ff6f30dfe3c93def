package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/jobctl/jobctl/internal/report"
)

// version is set by a release build, with -ldflags -X.
var version string

// currentVersion falls back on what the go command stamps: a tag, or a commit's pseudo-version.
func currentVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

func newVersionCmd(t *terminal) *cobra.Command {
	var format report.Format
	cmd := &cobra.Command{
		Use:   "version",
		Short: "Print jobctl's version",
		Example: `  jobctl version
  jobctl version --output json`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(*cobra.Command, []string) error {
			platform := runtime.GOOS + "/" + runtime.GOARCH
			if format == report.JSON {
				return report.WriteJSON(t.Out, map[string]string{"version": currentVersion(), "go": runtime.Version(), "platform": platform}, "  ")
			}
			_, err := fmt.Fprintf(t.Out, "jobctl %s (%s, %s)\n", currentVersion(), runtime.Version(), platform)
			return err
		},
	}
	addOutputFlag(cmd, &format, report.Text, report.JSON)
	return cmd
}
