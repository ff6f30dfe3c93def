package cli

import (
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func TestDoubleDashes(t *testing.T) {
	for in, want := range map[string]string{
		"plan -var a=b -var-file=x":       "plan --var a=b --var-file=x",
		"plan -output json -ojson -o=x":   "plan --output json -ojson -o=x",
		"apply -yv -Cdir -C -var":         "apply -yv -Cdir -C -var",
		"suspend -reason -var web":        "suspend --reason -var web",
		"-no-color plan -tls-skip-verify": "--no-color plan --tls-skip-verify",
		"force -replace -- -odd":          "force --replace -- -odd",
		"plan -vra=secret -":              "plan --vra=secret -",
	} {
		if got := strings.Join(doubleDashes(Root(), strings.Fields(in)), " "); got != want {
			t.Errorf("%q became %q, want %q", in, got, want)
		}
	}
}

func TestAFlagTakesAValueInEveryCommandOrInNone(t *testing.T) {
	takesValue := map[string]bool{}
	for _, cmd := range Root().Commands() {
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			takes := f.NoOptDefVal == ""
			if earlier, seen := takesValue[f.Name]; seen && earlier != takes {
				t.Errorf("--%s differs in %s", f.Name, cmd.Name())
			}
			takesValue[f.Name] = takes
		})
	}
}
