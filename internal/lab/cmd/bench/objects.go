package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/jobctl/jobctl/internal/lab"
)

// objects plans a project of encrypted Variables, and a tenth as many other objects, that
// has been applied.
func (b *bench) objects(ctx context.Context) error {
	key, err := lab.MakeSopsKey(ctx)
	if err != nil {
		return err
	}
	dir, others := filepath.Join(b.cluster.Dir, "project"), b.variables/10
	if err := writeObjects(ctx, dir, key, b.variables, others); err != nil {
		return err
	}
	sops, err := key.Counted(b.cluster.Dir)
	if err != nil {
		return err
	}
	c := b.command(dir, "", b.jobctl, "apply")
	c.env = append(c.env, sops.Env...)
	first, err := c.run(ctx)
	if err != nil {
		return err
	}
	before := sops.Runs()
	c.args = []string{b.jobctl, "plan", "--detailed-exitcode"}
	ours, err := c.repeated(ctx, b.repeat)
	if err != nil {
		return err
	}
	counted, err := b.metered(ctx, c)
	if runs := sops.Runs() - before; err == nil {
		b.report(row{
			fmt.Sprintf("`plan`, %d encrypted Variables and %d other objects, unchanged", b.variables, others),
			fmt.Sprintf("%s, %d requests", ours, counted.requests), fmt.Sprintf("first `apply`: %s, %d runs of sops", seconds(first.wall), before),
			fmt.Sprintf("%d runs of sops", runs), "under 40 requests, no run of sops", counted.requests < 40 && runs == 0,
		})
	}
	return err
}

// writeObjects spreads the Variables over up to five namespaces. The other objects are
// those, node pools and policies.
func writeObjects(ctx context.Context, dir string, key lab.SopsKey, variables, others int) error {
	namespaces := min(5, max(1, others))
	files := map[string]string{"jobctl.hcl": `project = "objects"
manage {
  namespaces = ["namespaces/*"]
  node_pools = ["pools/*"]
  policies   = ["policies/*"]
  variables  = ["secrets/*"]
}
`}
	for i := range max(others, namespaces) {
		switch {
		case i < namespaces:
			files[fmt.Sprintf("namespaces/%d.hcl", i)] = fmt.Sprintf("name = \"team-%d\"\n", i)
		case i%4 == 0:
			files[fmt.Sprintf("pools/%d.hcl", i)] = fmt.Sprintf("node_pool \"pool-%d\" {}\n", i)
		default:
			files[fmt.Sprintf("policies/reader-%d.hcl", i)] = fmt.Sprintf("namespace \"team-%d\" {\n  policy = \"read\"\n}\n", i%namespaces)
		}
	}
	for i := range variables {
		name := fmt.Sprintf("secrets/service-%d.sops.yaml", i)
		text := fmt.Sprintf("path: nomad/jobs/service-%d\nnamespace: team-%d\nitems:\n  user: service\n  password: word-%[1]d\n", i, i%namespaces)
		var err error
		if files[name], err = key.Seal(ctx, name, text); err != nil {
			return err
		}
	}
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			return err
		}
	}
	return nil
}
