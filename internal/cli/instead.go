package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/jobctl/jobctl/internal/text/words"
)

// answers say what to do in place of a command that people expect, and that would only
// make drift. JOB stands for the job's name.
var answers = []struct{ command, instead string }{
	{"restart", "to replace every allocation at the job's own pace, run `jobctl force --replace JOB`\n" +
		"to bring back only what has failed, run `jobctl force JOB`"},
	{"stop", "to stop it for good, remove its file from Git and run `jobctl apply --prune`\n" +
		"to stop it for now, run `jobctl suspend JOB` and then `nomad job stop`\n" +
		"to end a rollout, run `jobctl abort JOB`"},
	{"scale", "change its count in Git and run `jobctl apply`\n" +
		"to scale it for now, run `jobctl suspend JOB --for 2h` and then `nomad job scale`\n" +
		"to leave the count to people or an autoscaler for good, give the group a scaling block"},
}

func newAnswerCmds() (commands []*cobra.Command) {
	for _, a := range answers {
		answer := func(name string) string {
			return fmt.Sprintf("jobctl has no %s command, since Git says what runs\n%s", a.command, strings.ReplaceAll(a.instead, "JOB", name))
		}
		commands = append(commands, &cobra.Command{
			Use: a.command, Long: answer("JOB"), Hidden: true, DisableFlagParsing: true,
			RunE: func(_ *cobra.Command, args []string) error {
				name := "JOB"
				// After a flag, a word may be its value, and that a token.
				if len(args) > 0 && !strings.HasPrefix(args[0], "-") {
					name = words.ShellWord(args[0])
				}
				return errors.New(answer(name))
			},
		})
	}
	return commands
}
