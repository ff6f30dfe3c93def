package main

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/jobctl/jobctl/internal/lab"
)

//go:embed prices
var prices embed.FS

const pricesSettings = `
rollout "prices" {
  verify "smoke" { job = "prices-test" }
}
`

func (s *stage) verify(ctx context.Context) error {
	say("7. Add the job prices, and a test job that each of its releases has to pass.")
	if err := s.addPrices(); err != nil {
		return err
	}
	if err := s.jobctl(ctx, "apply"); err != nil {
		return err
	}

	say("8. Release v2 of prices. It starts well, so Nomad would promote it, but its prices are wrong.\n   The test job fails, and jobctl takes the release back.")
	if err := s.release("prices", "v2"); err != nil {
		return err
	}
	return wantExit(exitFailedRollout, s.jobctl(ctx, "apply"))
}

func (s *stage) addPrices() error {
	files, err := fs.Sub(prices, "prices")
	if err != nil {
		return err
	}
	if err := os.CopyFS(s.repo, files); err != nil {
		return err
	}
	file := filepath.Join(s.repo, "jobctl.hcl")
	settings, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	fmt.Printf("$ cat >> jobctl.hcl <<EOF%sEOF\n", pricesSettings)
	if err := os.WriteFile(file, append(settings, pricesSettings...), 0o644); err != nil {
		return err
	}
	if _, err := lab.Git(s.repo, "add", "."); err != nil {
		return err
	}
	_, err = lab.Git(s.repo, "commit", "-m", "Add prices and its test")
	return err
}
