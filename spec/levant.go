package spec

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/jobctl/jobctl/spec/internal/discover"
	"github.com/jobctl/jobctl/spec/internal/jobspec"
	"github.com/jobctl/jobctl/spec/internal/syntax"
	"github.com/jobctl/jobctl/spec/internal/template"
	"github.com/jobctl/jobctl/spec/internal/template/levant"
	"github.com/jobctl/jobctl/spec/internal/tree"
)

// levantFiles are the variable files of the project's Levant templates, by their paths in jobctl.hcl.
type levantFiles struct {
	byName map[string]levantFile
	// fallback is for templates that have no var_files.
	fallback []setting
}

type levantFile struct {
	values jobspec.Values
	sum    [sha256.Size]byte
}

func (l *loader) readLevantFiles() error {
	if l.config.levant == nil {
		return nil
	}
	l.levant.byName = map[string]levantFile{}
	var files []setting
	for _, block := range l.config.levant {
		files = append(files, block.varFiles...)
	}
	if files == nil {
		l.levant.fallback = l.defaultLevantFile()
	}
	for _, file := range slices.Concat(files, l.levant.fallback) {
		name := path.Join(l.dir, file.text)
		data, err := l.tree.Read(name, syntax.MaxFileSize)
		if err != nil {
			return l.config.errorAt(file.at, "cannot read the variable file %s: %v", name, tree.Cause(err))
		}
		values, diags := levant.ParseValues(name, data)
		if diags != nil {
			return describer{}.first(diags)
		}
		l.levant.byName[file.text] = levantFile{values, sha256.Sum256(data)}
	}
	return nil
}

func (l *loader) defaultLevantFile() []setting {
	for _, name := range levant.DefaultFiles() {
		if _, _, err := l.tree.Resolve(l.folder, name); err == nil {
			return []setting{{text: name}}
		}
	}
	return nil
}

// loadLevant loads u if it is a Levant template. A file without tags is a plain jobspec.
func (l *loader) loadLevant(u *unit, src []byte) (isTemplate bool) {
	name := strings.TrimPrefix(u.Name, l.dir+"/")
	if l.config.levant == nil || !discover.Covers(l.config.levantFiles(), name) || !discover.IsLevantJob(u.Name, src) {
		return false
	}
	var shared []jobspec.Values
	sums := []byte("levant")
	for _, file := range slices.Concat(l.levant.fallback, l.config.levantVarFiles(name)) {
		f := l.levant.byName[file.text]
		shared, sums = append(shared, f.values), fmt.Appendf(sums, " %q %x", file.text, f.sum)
	}
	own, base := l.readOwnValues(u), cmp.Or(l.fileBase, u.Folder)
	sum := l.fingerprint(src, append([]ownFile{{VarFile: VarFile{Data: sums}}}, own...), base)
	l.cached(u, sum, base, func(files *tree.Files) { l.renderLevant(u, src, shared, own, files) })
	return true
}

func (l *loader) renderLevant(u *unit, src []byte, shared []jobspec.Values, own []ownFile, files *tree.Files) {
	defer l.limitMemory(src)()
	u.unparsed = string(src)
	if id := discover.GuessID(src); !strings.Contains(id, "[[") {
		u.id = id
	}
	in := template.Input{Files: files, Env: l.env}
	var out template.Output
	values, diags := l.values.around(own)
	if diags == nil {
		in.Values = slices.Concat(shared, values[1:]) // the first is the environment
		out, diags = levant.Render(u.Name, src, in)
	}
	u.declared = out.Declared
	if diags.HasErrors() {
		u.unloaded = l.firstUnloaded(u.Name, out)
	} else {
		jobs := []outcome{u.outcome}
		jobs[0].setRendered(u.Name, out.Jobs[0], l.withEnvironment(out.Given))
		l.traceCallersValues(jobs, func() (template.Output, hcl.Diagnostics) {
			inGit := in.Values[:len(in.Values)-len(l.values.flags)]
			return levant.Render(u.Name, src, template.Input{Values: inGit, Files: files})
		})
		u.outcome = jobs[0]
	}
	u.errors, u.warnings = l.describeRendered(u, in, out.Jobs, append(diags, misplaced(files)...))
}

// setRendered is setSpec for a job that a template gave for these values.
func (o *outcome) setRendered(file string, job template.Job, values map[string]string) {
	o.setSpec(file, job.Result, string(job.Source), "hcl2")
	o.spec.SourceFile, o.spec.rendered, o.spec.templateValues = job.Template, true, values
	o.identity = job.Identity
}
