package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// doubleDashes turns -var and the like, as Nomad's users type them, into --var.
// An unknown word gets two dashes too: read as letters, its error would show its value.
func doubleDashes(root *cobra.Command, args []string) []string {
	// A flag's name means the same in every command that has it.
	takesValue := map[string]bool{"--help": false, "-h": false, "--version": false}
	note := func(f *pflag.Flag) {
		takesValue["--"+f.Name] = f.NoOptDefVal == ""
		if f.Shorthand != "" {
			takesValue["-"+f.Shorthand] = f.NoOptDefVal == ""
		}
	}
	root.PersistentFlags().VisitAll(note)
	for _, c := range root.Commands() {
		c.Flags().VisitAll(note)
	}

	out := append([]string{}, args...)
	for i := 0; i < len(out) && out[i] != "--"; i++ {
		name, _, hasValue := strings.Cut(out[i], "=")
		if len(name) > 2 && name[0] == '-' && name[1] != '-' {
			if _, long := takesValue["-"+name]; long || !shorthands(name[1:], takesValue) {
				name, out[i] = "-"+name, "-"+out[i]
			}
		}
		if takesValue[name] && !hasValue {
			i++
		}
	}
	return out
}

// shorthands reports whether letters reads as -yv or -ojson do.
func shorthands(letters string, takesValue map[string]bool) bool {
	for _, letter := range letters {
		if value, known := takesValue["-"+string(letter)]; value || !known {
			return known
		}
	}
	return true
}

func explainFlagError(cmd *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		nearest, fewest := "", 3
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			if n := levenshtein.Distance(unknown.GetSpecifiedName(), f.Name, nil); n < fewest {
				nearest, fewest = f.Name, n
			}
		})
		if nearest != "" && len(unknown.GetSpecifiedName()) > 2 {
			return fmt.Errorf("%w; did you mean --%s?", err, nearest)
		}
	}
	return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
}

// needJobs accepts one job name, or more if several is set.
func needJobs(several bool) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) == 0:
			return fmt.Errorf("%s needs a job's name, as in `%s web`; `jobctl status` lists the jobs", cmd.Name(), cmd.CommandPath())
		case len(args) > 1 && !several:
			return fmt.Errorf("%s takes one job, and got %d; run it once for each", cmd.Name(), len(args))
		}
		return nil
	}
}

// A choice is a flag that takes one of a few words.
type choice[T ~string] struct {
	value *T
	words []string
}

func addChoice[T ~string](cmd *cobra.Command, value *T, name, shorthand, usage string, choices ...T) {
	c := choice[T]{value: value}
	for _, word := range choices {
		c.words = append(c.words, string(word))
	}
	cmd.Flags().VarP(c, name, shorthand, usage)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(c.words, cobra.ShellCompDirectiveNoFileComp)))
}

func (c choice[T]) String() string { return string(*c.value) }
func (c choice[T]) Type() string   { return strings.Join(c.words, "|") }

func (c choice[T]) Set(word string) error {
	if !slices.Contains(c.words, word) {
		return errors.New("use one of " + strings.Join(c.words, ", "))
	}
	*c.value = T(word)
	return nil
}
