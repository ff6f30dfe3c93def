package policy

import (
	"flag"
	"os"
	"testing"
)

func TestMain(m *testing.M) {
	// The same cases on every run; -rapid.seed and -rapid.checks on the command line try others.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "500", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}
