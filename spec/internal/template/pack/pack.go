// Package pack renders a Nomad Pack, a folder of templates and variables, into jobs.
package pack

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"hash"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"

	"github.com/jobctl/jobctl/internal/text/pattern"
	"github.com/jobctl/jobctl/spec/internal/syntax"
	"github.com/jobctl/jobctl/spec/internal/template"
	"github.com/jobctl/jobctl/spec/internal/tree"
)

// maxParts bounds a pack's dependencies, which a symlink could make endless.
const maxParts = 100

// A Set reads each pack once. The zero value is ready, and is safe for concurrent use.
type Set struct{ byDir sync.Map }

// Open returns the pack in a folder, whose path has no symlinks.
func (s *Set) Open(t *tree.Tree, dir string) (*Pack, hcl.Diagnostics) {
	once, _ := s.byDir.LoadOrStore(dir, sync.OnceValues(func() (*Pack, hcl.Diagnostics) { return open(t, dir) }))
	p, diags := once.(func() (*Pack, hcl.Diagnostics))()
	return p, slices.Clone(diags)
}

// A Pack is a parsed pack with its dependencies. It is safe for concurrent use.
type Pack struct {
	root *part
	// parts holds the root and all dependencies, each before the pack that needs it.
	parts    []*part
	program  *template.Program
	sum      [sha256.Size]byte
	warnings hcl.Diagnostics
}

// A part is one folder of a pack: the root, or a dependency.
type part struct {
	dir      string
	metadata metadata
	// alias is what its parent calls it.
	alias string
	// prefix goes before the names of its variables: "" for the root, else like "db.".
	prefix    string
	variables []*variable
	deps      []*part
	// jobs are its templates that may print a job.
	jobs []template.File
}

// Sum changes when a file of the pack does.
func (p *Pack) Sum() [sha256.Size]byte { return p.sum }

// DependencyVariables returns the variables.hcl of each dependency that declares any, by
// the prefix of their names, such as "db.".
func (p *Pack) DependencyVariables() map[string]string {
	files := map[string]string{}
	for _, part := range p.parts {
		if part != p.root && len(part.variables) > 0 {
			files[part.prefix] = path.Join(part.dir, "variables.hcl")
		}
	}
	return files
}

// A reader builds a Pack.
type reader struct {
	tree  *tree.Tree
	pack  *Pack
	sum   hash.Hash
	parts int
}

func open(t *tree.Tree, dir string) (*Pack, hcl.Diagnostics) {
	p := &Pack{root: &part{dir: dir}, program: template.NewProgram(dialect(dir))}
	r := reader{tree: t, pack: p, sum: sha256.New()}
	if diags := r.part(p.root, ""); diags != nil {
		return nil, diags
	}
	r.sum.Sum(p.sum[:0])
	return p, nil
}

// part reads a folder. Templates are called by a name that starts with parent.
func (r *reader) part(p *part, parent string) hcl.Diagnostics {
	r.parts++
	if r.parts > maxParts {
		return syntax.Errorf(syntax.Whole(r.pack.root.dir), "the pack has more than the limit of %d dependencies; look for one that depends on itself", maxParts)
	}
	if diags := r.checkLetterCase(p); diags != nil {
		return diags
	}
	if diags := r.readMetadata(p); diags != nil {
		return diags
	}
	if diags := r.readVariables(p); diags != nil {
		return diags
	}
	name := path.Join(parent, p.alias)
	for _, d := range p.metadata.dependencies {
		if !d.enabled() {
			continue
		}
		dep := &part{dir: path.Join(p.dir, "deps", d.name), alias: d.id(), prefix: p.prefix + d.id() + "."}
		if _, _, err := r.tree.Resolve(".", path.Join(dep.dir, metadataFile)); err != nil {
			return syntax.Errorf(d.at, "the dependency %q is not in %s (%v); run `nomad-pack deps vendor` in %s, and commit deps/", d.name, dep.dir, tree.Cause(err), p.dir)
		}
		if diags := r.part(dep, name); diags != nil {
			return diags
		}
		p.deps = append(p.deps, dep)
	}
	r.pack.parts = append(r.pack.parts, p)
	return r.readTemplates(p, name)
}

// checkLetterCase refuses a file that Pack reads on some systems and passes over on others.
func (r *reader) checkLetterCase(p *part) hcl.Diagnostics {
	names, _ := r.glob(p, "*") // reading the files reports a failure
	for _, name := range names {
		if lower := strings.ToLower(name); lower != name && (lower == metadataFile || lower == "variables.hcl") {
			return syntax.Errorf(syntax.Whole(path.Join(p.dir, name)), "a pack needs this file's name in lower case; rename it to %s", lower)
		}
	}
	return nil
}

func (r *reader) glob(p *part, pattern string) ([]string, error) {
	dir, _, err := r.tree.Resolve(".", p.dir)
	if err != nil {
		return nil, err
	}
	return r.tree.Files(dir, dir).Glob(".", pattern)
}

func (r *reader) read(name string) ([]byte, error) {
	data, err := r.tree.Read(name, syntax.MaxFileSize)
	fmt.Fprintf(r.sum, "%q %d:%s", name, len(data), data)
	return syntax.TrimBOM(data), tree.Cause(err)
}

// The kinds of file that hold templates, in the order that they are parsed: where
// two define the same name, the later wins.
const (
	// auxiliary files are printed by "nomad-pack render", and not read by "run".
	auxiliary = iota
	// vendored helpers are visible even if their pack is no enabled dependency.
	vendored
	helper
	job
	other
)

func kindOf(name string) int {
	switch lower := strings.ToLower(name); {
	case strings.HasPrefix(name, "templates/_"):
		return helper
	case strings.Contains(name, "templates/_"):
		return vendored
	case !strings.HasPrefix(name, "templates/"):
		return other
	case strings.HasSuffix(lower, ".nomad.tpl"):
		return job
	case strings.HasSuffix(lower, ".tpl"):
		return auxiliary
	}
	return other
}

func (r *reader) readTemplates(p *part, prefix string) hcl.Diagnostics {
	names, err := r.glob(p, "**/templates/**")
	if err != nil {
		return syntax.Errorf(syntax.Whole(p.dir), "cannot list the pack's templates: %v", err)
	}
	names = slices.Compact(names)
	for _, name := range names {
		r.checkNotJob(p, name)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return kindOf(name) == other })
	slices.SortStableFunc(names, func(a, b string) int { return kindOf(a) - kindOf(b) })
	for _, name := range names {
		file := template.File{Name: path.Join(prefix, name), Path: path.Join(p.dir, name)}
		if file.Source, err = r.read(file.Path); err != nil {
			return syntax.Errorf(syntax.Whole(file.Path), "cannot read the template: %v", err)
		}
		if diags := r.pack.program.Add(file); diags != nil && kindOf(name) != auxiliary {
			return diags
		}
		if kindOf(name) == job {
			p.jobs = append(p.jobs, file)
			if len(bytes.TrimSpace(file.Source)) == 0 {
				r.pack.warnings = append(r.pack.warnings, template.Doubtf(syntax.Whole(file.Path), "the template is empty; restore or delete it")...)
			}
		}
	}
	return nil
}

var jobBlock = pattern.Lazy(`(?m)(^|\]\])[ \t]*job[ \t]+("|\[\[)`)

// checkNotJob warns of a job's template that has lost its ending, and so its job.
func (r *reader) checkNotJob(p *part, name string) {
	if kind := kindOf(name); path.Dir(name) != "templates" || kind == job || kind == helper {
		return
	}
	file := path.Join(p.dir, name)
	if src, err := r.read(file); err == nil && jobBlock().Match(src) {
		r.pack.warnings = append(r.pack.warnings, template.Doubtf(syntax.Whole(file),
			"this looks like a job, but gives none; call it NAME.nomad.tpl, or move it out of templates/")...)
	}
}

// Remote returns advice if source names a pack by a URL or a registry, and else "".
func Remote(source string) string {
	host, _, _ := strings.Cut(source, "/")
	isHost := strings.Contains(strings.Trim(host, "."), ".") && host != source
	if isHost || strings.Contains(source, ":") || strings.Contains(source, "@") {
		return "jobctl fetches nothing from a registry or a URL; copy the pack's folder into the repository, and give its path as the source"
	}
	return ""
}
