package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// A sharing is a way to give the jobs of a fleet from one source.
type sharing struct {
	what, source string
	files        map[string]string
	// limit is the time that its plan may take, as a multiple of that of plain files.
	limit float64
}

func sharings() []sharing {
	const variables = "variable \"name\" { type = string }\nvariable \"team\" { type = string }\n"
	asJobspec := strings.NewReplacer(
		`job "NAME"`, `job "service"`, `example/NAME:1.4.TAG`, "example/service", "var.image", `"example/${var.name}:1.4.0"`,
		"NAME", "${var.name}", "TEAM", "${var.team}",
	)
	asTemplate := strings.NewReplacer("NAME", `[[ var "name" . ]]`, "TEAM", `[[ var "team" . ]]`, "TAG", "0")
	return []sharing{
		{"one jobspec", "service.nomad.hcl", map[string]string{"service.nomad.hcl": variables + asJobspec.Replace(jobspec)}, 1},
		{"one pack", "service", map[string]string{
			"service/metadata.hcl":                "app {\n  url = \"\"\n}\npack {\n  name = \"service\"\n  description = \"\"\n  version = \"1.0.0\"\n}\n",
			"service/variables.hcl":               variables,
			"service/templates/service.nomad.tpl": asTemplate.Replace(jobspec),
		}, 3},
	}
}

// write makes a project in dir with the first n jobs of f as instances.
func (s sharing) write(dir string, f fleet, n int) error {
	files := map[string]string{"jobctl.hcl": fmt.Sprintf("project = %q\nexclude = [\"templates\"]\n", f.prefix)}
	for name, text := range s.files {
		files["templates/"+name] = text
	}
	for i := range n {
		id := fmt.Sprintf("%s-%05d", f.prefix, i)
		files[fmt.Sprintf("team-%d/%s.instance.hcl", i/50, id)] = fmt.Sprintf("source = \"../templates/%s\"\nvars = { name = %q, team = \"%d\" }\n", s.source, id, i/50)
	}
	for name, text := range files {
		name = filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// planInstances plans the applied jobs of f again, as instances that give the same jobs.
func (b *bench) planInstances(ctx context.Context, f fleet) error {
	for _, s := range sharings() {
		dir := filepath.Join(b.cluster.Dir, "instances-"+s.source)
		if err := s.write(dir, f, b.jobs); err != nil {
			return err
		}
		ours, err := b.command(dir, fmt.Sprint(b.jobs, " unchanged"), b.jobctl, "plan").repeated(ctx, b.repeat)
		if err != nil {
			return err
		}
		ratio := float64(ours.wall) / float64(b.small.wall)
		b.report(row{
			fmt.Sprintf("`plan`, %d instances of %s", b.jobs, s.what), ours.String(), fmt.Sprintf("%d files", b.jobs),
			fmt.Sprintf("%.2f× the time", ratio), fmt.Sprintf("%.0f×", s.limit), ratio <= s.limit,
		})
	}
	return nil
}
