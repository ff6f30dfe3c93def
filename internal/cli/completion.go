package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/jobctl/jobctl/internal/source/git"
	"github.com/jobctl/jobctl/internal/text/printable"
	"github.com/jobctl/jobctl/spec"
)

func newCompletionCmd(t *terminal) *cobra.Command {
	return &cobra.Command{
		Use:   "completion bash|zsh|fish|powershell",
		Short: "Print a shell's completion script",
		Long:  `Print the script that completes commands, flags, and the names of the project's jobs.`,
		Example: `  source <(jobctl completion bash)
  jobctl completion zsh > "${fpath[1]}/_jobctl"
  jobctl completion fish > ~/.config/fish/completions/jobctl.fish`,
		ValidArgs: []string{"bash", "zsh", "fish", "powershell"},
		RunE: func(c *cobra.Command, args []string) error {
			switch strings.Join(args, " ") {
			case "bash":
				return c.Root().GenBashCompletionV2(t.Out, true)
			case "zsh":
				return c.Root().GenZshCompletion(t.Out)
			case "fish":
				return c.Root().GenFishCompletion(t.Out, true)
			case "powershell":
				return c.Root().GenPowerShellCompletionWithDesc(t.Out)
			}
			return errors.New("completion needs one shell: bash, zsh, fish or powershell")
		},
	}
}

func (f *projectFlags) completeJobFlag(cmd *cobra.Command) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("job", f.completeJobs))
}

// completeJobs offers the project's jobs. It asks neither Nomad nor a remote.
func (f *projectFlags) completeJobs(cmd *cobra.Command, given []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var offers []cobra.Completion
	for _, name := range jobNames(f.localProject(cmd.Context()), prefix) {
		if strings.HasPrefix(name, prefix) && !slices.Contains(given, name) && printable.Line(name) == name {
			offers = append(offers, name)
		}
	}
	return offers, cobra.ShellCompDirectiveNoFileComp
}

// localProject returns an empty project if none loads.
func (f *projectFlags) localProject(ctx context.Context) *spec.Project {
	open := func() (*git.Snapshot, error) { return f.source.open(ctx) }
	if f.source.git.Repo != "" {
		open = func() (*git.Snapshot, error) { return git.Cached(f.source.gitOptions()) }
	}
	snapshot, err := open()
	if err != nil {
		return &spec.Project{}
	}
	defer snapshot.Close()
	if f.source.options().LikelyProject(snapshot) {
		if project, err := f.parse(snapshot, nil); err == nil {
			return project
		}
	}
	return &spec.Project{}
}

// jobNames gives a job its namespace where its ID is not enough, or the prefix has one.
func jobNames(project *spec.Project, prefix string) []string {
	specs, uses := slices.Concat(project.Specs, project.Others), map[string]int{}
	for _, s := range specs {
		uses[s.ID]++
	}
	var names []string
	for _, s := range specs {
		if uses[s.ID] > 1 || strings.HasPrefix(prefix, s.Namespace+"/") {
			names = append(names, s.Namespace+"/"+s.ID)
		} else {
			names = append(names, s.ID)
		}
	}
	// A file that lacks a variable still names its job.
	for _, e := range project.Errors {
		if e.Job != "" {
			names = append(names, e.Job)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
