package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// The headings under which --help lists flags, in order.
const (
	ownHeading        = "Flags"
	sourceHeading     = "Source flags"
	gitHeading        = "Git flags"
	connectionHeading = "Connection flags"
	globalHeading     = "Global flags"
)

const (
	headingAnnotation = "heading"
	helpWidth         = 100
)

// addFlags gives a command the flags that define declares, under one heading.
func addFlags(cmd *cobra.Command, heading string, define func(*pflag.FlagSet)) {
	flags := pflag.NewFlagSet(heading, pflag.ContinueOnError)
	flags.SortFlags, cmd.Flags().SortFlags = false, false
	define(flags)
	flags.VisitAll(func(f *pflag.Flag) { f.Annotations = map[string][]string{headingAnnotation: {heading}} })
	cmd.Flags().AddFlagSet(flags)
}

func usage(cmd *cobra.Command) error {
	var out strings.Builder
	section := func(title, body string) {
		if body != "" {
			fmt.Fprintf(&out, "\n%s:\n%s\n", title, strings.TrimRight(body, "\n"))
		}
	}
	line := cmd.UseLine()
	if cmd.HasAvailableSubCommands() {
		line = cmd.CommandPath() + " COMMAND [flags]"
	}
	section("Usage", "  "+line)
	section("Examples", cmd.Example)
	for _, group := range cmd.Groups() {
		section(group.Title, commandList(cmd, group.ID))
	}
	section("Other", commandList(cmd, ""))
	for _, heading := range []string{ownHeading, sourceHeading, gitHeading, connectionHeading, globalHeading} {
		section(heading, flagList(cmd, heading))
	}
	_, err := fmt.Fprint(cmd.OutOrStderr(), out.String()[1:])
	return err
}

func commandList(cmd *cobra.Command, group string) string {
	var out strings.Builder
	for _, c := range cmd.Commands() {
		if c.IsAvailableCommand() && c.GroupID == group {
			fmt.Fprintf(&out, "  %-*s  %s\n", c.NamePadding(), c.Name(), c.Short)
		}
	}
	return out.String()
}

func flagList(cmd *cobra.Command, heading string) string {
	flags := pflag.NewFlagSet(heading, pflag.ContinueOnError)
	flags.SortFlags = false
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if headingOf(cmd, f) == heading {
			flags.AddFlag(f)
		}
	})
	return flags.FlagUsagesWrapped(helpWidth)
}

func headingOf(cmd *cobra.Command, f *pflag.Flag) string {
	if headings := f.Annotations[headingAnnotation]; len(headings) > 0 {
		return headings[0]
	}
	if slices.Contains([]string{"help", "version"}, f.Name) || cmd.Root().PersistentFlags().Lookup(f.Name) != nil {
		return globalHeading
	}
	return ownHeading
}
