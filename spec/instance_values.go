package spec

import (
	"crypto/sha256"
	"path"
	"sync"

	"github.com/hashicorp/hcl/v2"

	"github.com/jobctl/jobctl/spec/internal/jobspec"
	"github.com/jobctl/jobctl/spec/internal/syntax"
	"github.com/jobctl/jobctl/spec/internal/template/pack"
	"github.com/jobctl/jobctl/spec/internal/tree"
)

// A layer is one place that gives values to an instance: a variable file, or vars.
type layer struct {
	file *sharedFile // nil for vars
	vars jobspec.Values
	// listed marks a file of var_files. Instances of other sources may share it, so it
	// may set more than this source declares.
	listed bool
}

// A sharedFile is a variable file, read once for all the instances that use it.
type sharedFile struct {
	VarFile
	err error
	sum [sha256.Size]byte
	// values and packValues read it as Nomad and as Nomad Pack do.
	values, packValues func() (jobspec.Values, hcl.Diagnostics)
}

func (l *loader) sharedFile(name string) *sharedFile {
	return l.varFiles.get(name, func() *sharedFile {
		f := &sharedFile{VarFile: VarFile{Name: name}}
		f.Data, f.err = l.tree.Read(name, syntax.MaxFileSize)
		f.sum = sha256.Sum256(f.Data)
		f.values = sync.OnceValues(func() (jobspec.Values, hcl.Diagnostics) { return jobspec.ParseValues(name, f.Data) })
		f.packValues = sync.OnceValues(func() (jobspec.Values, hcl.Diagnostics) { return pack.ParseValues(name, f.Data) })
		return f
	})
}

// layers lists an instance's values, weakest first: var_files, vars and NAME.vars.hcl,
// and then the same three for the target.
func (l *loader) layers(u *unit, in *instanceFile) (all []layer, diags hcl.Diagnostics) {
	addFile := func(name string, at hcl.Range, listed bool) {
		f := l.sharedFile(name)
		if f.err != nil {
			diags = append(diags, syntax.Errorf(at, "cannot read the variable file %s: %v", name, tree.Cause(f.err))...)
		}
		all = append(all, layer{file: f, listed: listed})
	}
	add := func(v instanceVars, forTarget bool) {
		for _, file := range v.files {
			addFile(path.Join(u.Folder, file.text), file.at, true)
		}
		all = append(all, layer{vars: v.vars})
		for _, name := range u.VarFiles {
			if namesTarget := len(path.Base(name)) > len(in.name+".vars.hcl"); namesTarget == forTarget {
				addFile(name, syntax.Whole(u.Name), false)
			}
		}
	}
	add(in.common, false)
	add(in.targets[l.target.Name], true)
	return all, diags
}

// valuesOf parses the layers. It notes in u what the files of var_files offer.
func (u *unit) valuesOf(layers []layer, parse func(*sharedFile) (jobspec.Values, hcl.Diagnostics)) ([]jobspec.Values, hcl.Diagnostics) {
	all := make([]jobspec.Values, len(layers))
	for i, layer := range layers {
		if layer.file == nil {
			all[i] = layer.vars
			continue
		}
		values, diags := parse(layer.file)
		if diags != nil {
			return nil, diags
		}
		values.Strict = !layer.listed
		all[i] = values
		if layer.listed {
			u.offered = append(u.offered, values)
		}
	}
	return all, nil
}

// offeredValues returns each file that any instance lists in var_files, once.
func offeredValues(units []*unit) (all []jobspec.Values) {
	seen := map[string]bool{}
	for _, u := range units {
		for _, values := range u.offered {
			if !seen[values.Origin] {
				seen[values.Origin] = true
				all = append(all, values)
			}
		}
	}
	return all
}
