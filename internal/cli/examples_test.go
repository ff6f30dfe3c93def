package cli

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const environments = "../../examples/environments"

func TestEnvironmentsExampleIsValidForBothTargets(t *testing.T) {
	t.Setenv("JOBCTL_TARGET", "")
	t.Setenv("GITHUB_ACTIONS", "")
	for target, want := range map[string]string{"staging": "4 valid jobs.", "prod": "3 valid jobs.", "": "4 valid jobs."} {
		var out, errs bytes.Buffer
		code := Main([]string{"validate", "-C", environments, "--target", target}, Streams{Out: &out, Err: &errs})
		if code != 0 || errs.Len() > 0 || !strings.Contains(out.String(), want) {
			t.Errorf("target %q: exit %d, want %s\n%s%s", target, code, want, &out, &errs)
		}
	}
}

func TestEnvironmentsPipelinesUseRealFlags(t *testing.T) {
	workflows, _ := filepath.Glob(environments + "/ci/github/*.yml")
	for _, file := range append(workflows, environments+"/ci/gitlab-ci.yml", "../../docs/environments.md") {
		text, err := os.ReadFile(file)
		if err != nil || parses(t, file, string(text)) == 0 {
			t.Errorf("%s runs no jobctl: %v", file, err)
		}
	}
}

func TestValidateFindsAJobThatOnlyOneTargetHas(t *testing.T) {
	t.Setenv("JOBCTL_TARGET", "")
	t.Setenv("GITHUB_ACTIONS", "")
	for job, want := range map[string]int{"toolbox": 0, "nothing": 1} {
		var out bytes.Buffer
		if code := Main([]string{"validate", "-C", environments, "--job", job}, Streams{Out: &out, Err: &out}); code != want {
			t.Errorf("job %q: exit %d, want %d\n%s", job, code, want, &out)
		}
	}
}
