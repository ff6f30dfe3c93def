package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func TestManualHasEveryCommandAndFlag(t *testing.T) {
	manual, err := os.ReadFile("../../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	has := func(word string) bool { return regexp.MustCompile("`" + word + "[` ]").Match(manual) }
	for _, cmd := range Root().Commands() {
		if !has(cmd.Name()) {
			t.Errorf("docs/commands.md lacks the command %s", cmd.Name())
		}
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
			if !has("--" + f.Name) {
				t.Errorf("docs/commands.md lacks --%s of %s", f.Name, cmd.Name())
			}
		})
	}
}

// invocation matches a jobctl command up to whatever the shell would end it at.
var invocation = regexp.MustCompile(`(?m)(?:^ *|&& |<\(|run: |exec |- |" )jobctl ([^|>#&)\n]+)`)

// parses checks each jobctl command in a text against the real flags.
func parses(t *testing.T, where, text string) (commands int) {
	t.Helper()
	text = strings.NewReplacer("\\\n", " ", `"$REPLACE"`, "true").Replace(text)
	for _, match := range invocation.FindAllStringSubmatch(text, -1) {
		root := Root()
		words := regexp.MustCompile(`"[^"]*"|'[^']*'|\S+`).FindAllString(match[1], -1)
		cmd, rest, err := root.Find(doubleDashes(root, words))
		if err == nil {
			err = cmd.ParseFlags(rest)
		}
		if err == nil {
			err = cmd.ValidateArgs(cmd.Flags().Args())
		}
		if err != nil {
			t.Errorf("%s: jobctl %s: %v", where, match[1], err)
		}
		commands++
	}
	return commands
}

func TestEveryHelpHasExamplesThatParse(t *testing.T) {
	for _, cmd := range append(Root().Commands(), Root()) {
		if !cmd.Hidden && parses(t, cmd.Name(), cmd.Example) == 0 {
			t.Errorf("%s has no example", cmd.Name())
		}
	}
}

func TestPipelinesUseRealFlags(t *testing.T) {
	workflows, _ := filepath.Glob("../../examples/ci/github/*.yml")
	for _, file := range append(workflows, "../../examples/ci/gitlab-ci.yml") {
		text, err := os.ReadFile(file)
		if err != nil || parses(t, file, string(text)) == 0 {
			t.Errorf("%s runs no jobctl: %v", file, err)
		}
	}
}
