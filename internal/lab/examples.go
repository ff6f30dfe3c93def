package lab

import (
	"context"
	"flag"
	"log"
	"os"
	"strings"
	"testing"
)

// MainWithExamples is [Main] for a package whose examples connect by api.DefaultConfig.
// It points the NOMAD_* variables at a server of their own. Under -short they are skipped.
func MainWithExamples(m *testing.M) {
	if err := prepareExamples(); err != nil {
		log.Fatal(err)
	}
	Main(m)
}

func prepareExamples() error {
	flag.Parse()
	if testing.Short() {
		return skipExamples()
	}
	c, err := Start(context.Background(), Options{})
	if err != nil {
		return err
	}
	onExit(c.Close)
	return useOnly(c.Env())
}

// skipExamples adds to the -skip flag, since an example cannot skip itself.
func skipExamples() error {
	skip := flag.Lookup("test.skip").Value
	if skip.String() == "" {
		return skip.Set("^Example")
	}
	return skip.Set("^Example|" + skip.String())
}

// useOnly replaces the user's NOMAD_* variables with env.
func useOnly(env []string) error {
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "NOMAD_") {
			if err := os.Unsetenv(name); err != nil {
				return err
			}
		}
	}
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	return nil
}
