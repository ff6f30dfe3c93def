package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"

	"github.com/jobctl/jobctl/internal/lab"
)

// Each target has the namespace of its own name.
var targets = []string{"staging", "prod"}

const (
	settingsFile = "jobctl.hcl"
	variableFile = "secrets/web.sops.yaml"
	variablePath = "nomad/jobs/web"
)

// A tree holds the text of each file.
type tree map[string]string

// A commit is one of the project's, with the tag that it gives each job.
type commit struct {
	id    string
	wants map[string]string
	// spoiled says that it has a mistake.
	spoiled bool
}

// A project is the Git repository, and what its authors mean it to hold.
type project struct {
	dir    string
	shapes []shape
	basic  bool
	sops   lab.SopsKey

	tags map[string]string
	// removed says that removableJob is out of Git.
	removed bool
	// secret is the Variable's value, and sealed is its file.
	secret, sealed string
	// mistake spoils each commit until it is set to nil.
	mistake func(tree)

	written tree
	commits []commit
}

func (p *project) head() commit { return p.commits[len(p.commits)-1] }

func (p *project) rotateSecret(ctx context.Context) (err error) {
	p.secret = fmt.Sprint(secretMark, "-variable-", len(p.commits))
	p.sealed, err = p.sops.Seal(ctx, variableFile, fmt.Sprintf("path: %s\nitems:\n  password: %s\n", variablePath, p.secret))
	return err
}

// intended returns the files as they are without a mistake, and the tags in them.
func (p *project) intended() (tree, map[string]string) {
	files, wants := tree{settingsFile: p.settings()}, map[string]string{}
	for _, s := range p.shapes {
		if s.ID == removableJob && p.removed {
			continue
		}
		maps.Copy(files, s.files())
		for _, target := range targets {
			job := target + "/" + s.ID
			wants[job] = p.tags[job]
			files[varsFile(s.ID, target)] = fmt.Sprintf("tag = %q\n", p.tags[job])
		}
	}
	if !p.basic {
		maps.Copy(files, p.objects())
	}
	return files, wants
}

func varsFile(id, target string) string { return "jobs/" + id + "." + target + ".vars.hcl" }

func policyName(target string) string { return target + "-readers" }

func policyRules(target string) string {
	return fmt.Sprintf("namespace %q {\n  policy = \"read\"\n}\n", target)
}

func (p *project) objects() tree {
	files := tree{variableFile: p.sealed}
	for _, target := range targets {
		files["namespaces/"+target+".hcl"] = fmt.Sprintf("name = %q\n", target)
		files["policies/"+policyName(target)+".hcl"] = policyRules(target)
	}
	return files
}

const basicSettings = `project = "soak"
exclude = ["templates", "attic"]
`

const newSettings = `
manage {
  variables = ["secrets/*"]
}

rollout "` + verifiedJob + `" {
  depends_on = ["` + testJob + `"]

  verify "smoke" { job = "` + testJob + `" }
  verify "errors" {
    query    = "sum(errors_total{alloc_id=~\"$allocs\"}) or vector(0)"
    max      = 0
    interval = "1s"
    duration = "3s"
  }
  verify "soak" { duration = "3s" }
}
`

const targetObjects = `
  manage {
    namespaces = ["namespaces/%[1]s.*"]
    policies   = ["policies/%[1]s-*"]
  }
`

func (p *project) settings() string {
	text := basicSettings
	for _, target := range targets {
		text += fmt.Sprintf("\ntarget %[1]q {\n  namespace = %[1]q\n", target)
		if !p.basic {
			text += fmt.Sprintf(targetObjects, target)
		}
		text += "}\n"
	}
	if !p.basic {
		text += newSettings
	}
	return text
}

// push commits the files to the branch that the daemons follow.
func (p *project) push(message string) (err error) {
	files, wants := p.intended()
	if p.mistake != nil {
		p.mistake(files)
	}
	if err := p.write(files); err != nil {
		return err
	}
	var id string
	for _, args := range [][]string{{"add", "--all"}, {"commit", "--allow-empty", "--message", message}, {"rev-parse", "HEAD"}} {
		if id, err = lab.Git(p.dir, args...); err != nil {
			return err
		}
	}
	p.commits = append(p.commits, commit{id, wants, p.mistake != nil})
	return nil
}

func (p *project) write(files tree) (err error) {
	for name := range p.written {
		if _, kept := files[name]; !kept {
			err = errors.Join(err, os.Remove(filepath.Join(p.dir, name)))
		}
	}
	for name, text := range files {
		if old, existed := p.written[name]; !existed || old != text {
			path := filepath.Join(p.dir, name)
			err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644))
		}
	}
	p.written = files
	return err
}
