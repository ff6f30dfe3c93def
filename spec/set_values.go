package spec

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/jobctl/jobctl/spec/internal/discover"
	"github.com/jobctl/jobctl/spec/internal/edit"
	"github.com/jobctl/jobctl/spec/internal/jobspec"
	"github.com/jobctl/jobctl/spec/internal/syntax"
	"github.com/jobctl/jobctl/spec/internal/tree"
)

// jobValues are the variables of one file's job in one target, and where their values come from.
type jobValues struct {
	loader *loader
	unit   *unit
	// instance is nil for a jobspec.
	instance *instanceFile
	// declaredIn is the file that holds declared.
	declaredIn string
	declared   map[string]jobspec.Declaration
	// packDir is the folder of an instance's pack without symlinks, or "".
	packDir string
	// shared holds the variable files of a Levant template, which are the weakest.
	shared []jobspec.Values
	// own are the job's own values, weakest first.
	own []jobspec.Values
}

func isJobFile(name string) bool {
	_, isVars := discover.VarsStem(name)
	return !isVars && !strings.EqualFold(path.Base(name), discover.SettingsFile)
}

func openJobValues(fsys fs.FS, opts Options, target, file string) (*jobValues, error) {
	opts.Target = target
	l, err := newLoader(fsys, opts)
	if err != nil {
		return nil, err
	}
	j := &jobValues{loader: l, unit: new(unit), declaredIn: file}
	resolved, _, err := l.tree.Resolve(".", file)
	if err == nil {
		j.unit.File, err = discover.Named(l.tree, file, resolved, target)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", file, tree.Cause(err))
	}
	if isTemplate, diags := j.openLevant(); isTemplate {
		return j, describer{}.first(diags)
	}
	body, diags := j.parse(file)
	if name, named := discover.InstanceName(file); diags == nil && named && !hasJob(body) {
		body, diags = j.openInstance(name, body)
	} else if diags == nil {
		diags = j.readOwnFiles()
	}
	if diags.HasErrors() {
		return nil, describer{}.first(diags)
	}
	j.declared = jobspec.Declarations(body)
	return j, describer{}.first(j.declareDependencies())
}

// declareDependencies adds the variables of a pack's dependencies, as ALIAS.NAME.
func (j *jobValues) declareDependencies() hcl.Diagnostics {
	if j.packDir == "" {
		return nil
	}
	p, diags := j.loader.packs.Open(j.loader.tree, j.packDir)
	if p == nil {
		return diags
	}
	for prefix, file := range p.DependencyVariables() {
		body, diags := j.parse(file)
		if diags.HasErrors() {
			return diags
		}
		for name, d := range jobspec.Declarations(body) {
			j.declared[prefix+name] = d
		}
	}
	return nil
}

func (j *jobValues) parse(file string) (*hclsyntax.Body, hcl.Diagnostics) {
	src, err := j.loader.tree.Read(file, syntax.MaxFileSize)
	switch src = syntax.TrimBOM(src); {
	case err != nil:
		return nil, syntax.Errorf(syntax.Whole(file), "cannot read the file: %v", tree.Cause(err))
	case !syntax.IsJSON(src):
		return syntax.Parse(file, src)
	case jobspec.IsHCLJSON(src):
		return jobspec.ParseHCLJSON(file, src)
	}
	return nil, syntax.Errorf(syntax.Whole(file), "a job in the JSON of Nomad's API has no variables; edit it by hand, or write it in HCL")
}

func (j *jobValues) readOwnFiles() hcl.Diagnostics {
	for _, name := range j.unit.VarFiles {
		f := j.loader.sharedFile(name)
		if f.err != nil {
			return syntax.Errorf(syntax.Whole(name), "cannot read the variable file: %v", tree.Cause(f.err))
		}
		values, diags := f.values()
		if diags != nil {
			return diags
		}
		j.own = append(j.own, values)
	}
	return nil
}

// openLevant takes each name that a Levant template mentions for a variable without a type.
func (j *jobValues) openLevant() (isTemplate bool, diags hcl.Diagnostics) {
	l := j.loader
	src, err := l.tree.ReadResolved(j.unit.Resolved, syntax.MaxFileSize)
	if err != nil || !l.loadLevant(j.unit, syntax.TrimBOM(src)) {
		return false, nil
	}
	j.declared = map[string]jobspec.Declaration{}
	for _, name := range j.unit.declared {
		if hclsyntax.ValidIdentifier(name) {
			j.declared[name] = jobspec.Declaration{}
		}
	}
	for _, file := range slices.Concat(l.levant.fallback, l.config.levantVarFiles(strings.TrimPrefix(j.unit.Name, l.dir+"/"))) {
		j.shared = append(j.shared, l.levant.byName[file.text].values)
	}
	return true, j.readOwnFiles()
}

// openInstance returns the body that declares the instance's variables.
func (j *jobValues) openInstance(name string, body *hclsyntax.Body) (_ *hclsyntax.Body, diags hcl.Diagnostics) {
	if j.instance, diags = decodeInstance(j.unit.Name, name, body); diags != nil {
		return nil, diags
	}
	layers, diags := j.loader.layers(j.unit, j.instance)
	if diags != nil {
		return nil, diags
	}
	j.declaredIn = path.Join(j.unit.Folder, j.instance.source.text)
	parse := func(f *sharedFile) (jobspec.Values, hcl.Diagnostics) { return f.values() }
	if dir, info, err := j.loader.tree.Resolve(".", j.declaredIn); err == nil && info.IsDir() {
		j.packDir = dir
		j.declaredIn = path.Join(j.declaredIn, "variables.hcl")
		parse = func(f *sharedFile) (jobspec.Values, hcl.Diagnostics) { return f.packValues() }
	}
	if j.own, diags = j.unit.valuesOf(layers, parse); diags != nil {
		return nil, diags
	}
	return j.parse(j.declaredIn)
}

func (j *jobValues) declaration(name string) (jobspec.Declaration, error) {
	d, ok := j.declared[name]
	whole, _, _ := strings.Cut(name, ".")
	_, isPart := j.declared[whole]
	switch {
	case ok:
		return d, nil
	case isPart:
		return d, fmt.Errorf("set changes a whole variable of the job, and %q is a part of one; give the whole value, or edit it by hand", name)
	}
	return d, fmt.Errorf("%s declares no variable %q%s", j.declaredIn, name, syntax.Suggest(name, maps.Keys(j.declared)))
}

// strongest returns the source that decides a variable, of those in the project's files.
func (j *jobValues) strongest(name string) (jobspec.Values, bool) {
	return lastWith(slices.Concat(j.shared, j.loader.values.target, j.own), name)
}

func lastWith(sources []jobspec.Values, name string) (jobspec.Values, bool) {
	for _, values := range slices.Backward(sources) {
		if _, has := values.ByName[name]; has {
			return values, true
		}
	}
	return jobspec.Values{}, false
}

// value returns cty.NilVal for a variable that has none.
func (j *jobValues) value(name string) cty.Value {
	if values, ok := j.strongest(name); ok {
		return values.ByName[name].Value
	}
	return j.declared[name].Default
}

func (j *jobValues) origin(name string) string {
	values, _ := j.strongest(name)
	return values.Origin
}

// targetsOrigin names the target's vars or var_files in jobctl.hcl, if they decide a variable.
func (j *jobValues) targetsOrigin(name string) string {
	_, own := lastWith(j.own, name)
	_, shared := lastWith(slices.Concat(j.targetsLevantFiles(), j.loader.values.target), name)
	if own || !shared {
		return ""
	}
	return fmt.Sprintf("target %q", j.loader.target.Name)
}

// targetsLevantFiles returns those of shared that the target's levant block adds.
func (j *jobValues) targetsLevantFiles() []jobspec.Values {
	c := j.loader.config
	return slices.DeleteFunc(slices.Clone(j.shared), func(values jobspec.Values) bool {
		return !slices.ContainsFunc(c.levant[len(c.common.levant):], func(b levantBlock) bool {
			return slices.ContainsFunc(b.varFiles, func(f setting) bool { return path.Join(j.loader.dir, f.text) == values.Origin })
		})
	})
}

// flagFor names the flag that gives a variable a value, if any does.
func (j *jobValues) flagFor(name string) string {
	values, _ := lastWith(j.loader.values.flags, name)
	return values.Origin
}

// A place is where a job's own value for one target is written.
type place struct {
	file string
	// inInstance says that the file is an instance, and target which of its blocks.
	inInstance bool
	target     string
	// holds is the value that is there, or cty.NilVal.
	holds cty.Value
}

// placeOf returns the job's variable file for the target. An instance holds its values itself,
// apart from those that such a file has.
func (j *jobValues) placeOf(name string) place {
	target := j.loader.target.Name
	p := place{file: discover.VarsName(j.unit.Name, target)}
	// The file may be there with its ending in another case.
	if i := slices.IndexFunc(j.unit.VarFiles, func(file string) bool { return strings.EqualFold(file, p.file) }); i >= 0 {
		p.file = j.unit.VarFiles[i]
		values, _ := j.loader.sharedFile(p.file).values()
		p.holds = values.ByName[name].Value
	}
	if j.instance == nil || p.holds != cty.NilVal {
		return p
	}
	vars := j.instance.common.vars
	if target != "" {
		vars = j.instance.targets[target].vars
	}
	return place{file: j.unit.Name, inInstance: true, target: target, holds: vars.ByName[name].Value}
}

func (p place) set(data []byte, name string, value cty.Value) (edited []byte, err error) {
	var diags hcl.Diagnostics
	if p.inInstance {
		edited, diags = edit.InstanceVar(p.file, data, p.target, name, value)
	} else {
		edited, diags = edit.Attribute(p.file, data, name, value)
	}
	return edited, describer{}.first(diags)
}
