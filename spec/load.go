package spec

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/jobctl/jobctl/internal/hidden"
	"github.com/jobctl/jobctl/internal/loaded"
	"github.com/jobctl/jobctl/spec/internal/discover"
	"github.com/jobctl/jobctl/spec/internal/template/pack"
	"github.com/jobctl/jobctl/spec/internal/tree"
)

// Load reads the project in a file system. It returns an error only for what spoils
// the whole run, such as a mistake in jobctl.hcl or in the options. A fault in one
// jobspec goes to Project.Errors, and the other jobs still load.
//
// Symlinks are followed only inside the file system, which must implement
// fs.ReadLinkFS if it has any.
func Load(fsys fs.FS, opts Options) (*Project, error) {
	l, err := newLoader(fsys, opts)
	if err != nil {
		return nil, err
	}
	found := discover.Walk(l.tree, discover.Rules{
		Dir: l.dir, Include: l.config.include, Exclude: l.config.exclude, Ignored: opts.Ignored, Target: opts.Target,
		Levant: l.config.levantFiles(),
	}, l.folder)
	found = l.selection.objects.without(found)
	units, err := l.units(found)
	if err != nil {
		return nil, err
	}
	l.loadAll(units)
	opts.Cache.replace(units)
	units = dropNamedSources(l.oneForEachJob(units))

	p := &Project{
		Name: l.config.project, Target: l.target.Target, Sensitive: l.config.sensitive, Freezes: l.config.freezes,
		Narrowed: l.selection.narrowed(), tree: l.tree, rollouts: l.config.rollouts,
	}
	if err := l.addTargets(p, found); err != nil {
		return nil, err
	}
	units = p.sortOut(units, found)
	warnOfSourcesAsJobs(units)
	if err := cmp.Or(l.selection.check(units), l.values.check(units, p, opts.AllowUnusedVars)); err != nil {
		return nil, err
	}
	if g := newGraph(p, units); !opts.Isolated {
		g.resolve()
	}
	l.selection.fill(p, units)
	l.nameTargetsWithValues(p)
	files, passedOver := l.tree, slices.Clone(p.PassedOver)
	p.internals = hidden.To(&loaded.Project{
		Identities: l.identities(units), Objects: l.loadObjects(p, l.selection.objects, units),
		OutOfScope: sync.OnceValue(func() []loaded.File { return outOfScope(files, passedOver) }),
	})
	if !p.Narrowed {
		p.Warnings = append(p.Warnings, l.varFilesBesideSources(units, p)...)
		p.Warnings = append(p.Warnings, l.config.idleRollouts(units, p.Excluded)...)
		p.Warnings = append(p.Warnings, l.config.idleFreezes(units, p.Excluded)...)
	}
	sortErrors(p.Errors)
	sortErrors(p.Warnings)
	return p, nil
}

// A loader holds what all the files of one Load share.
type loader struct {
	opts Options
	tree *tree.Tree
	// dir is the project's folder, and folder the same without symlinks.
	dir, folder string
	// fileBase is where file functions start, or "" for each jobspec's folder.
	fileBase  string
	config    *config
	target    targetBlock
	values    sharedValues
	selection selection
	levant    levantFiles
	// env is what templates may read of the environment.
	env map[string]string
	// sources and varFiles are what instances share, by path.
	sources  memo[*source]
	varFiles memo[*sharedFile]
	packs    pack.Set
	// large lets one large file be parsed at a time, which bounds memory.
	large sync.Mutex
}

func newLoader(fsys fs.FS, opts Options) (*loader, error) {
	l := &loader{opts: opts, dir: cleanPath(opts.Dir), tree: &tree.Tree{FS: fsys, Allow: opts.AllowRead, Ignored: opts.Ignored}}
	var err error
	if opts.Root != "" {
		if l.tree.Root, err = filepath.Abs(opts.Root); err != nil {
			return nil, err
		}
	}
	if l.folder, err = l.resolveFolder(".", l.dir); err != nil {
		return nil, fmt.Errorf("cannot open the project's folder %s: %w", l.dir, err)
	}
	if l.config, err = readConfig(l.tree, l.dir, l.folder); err != nil {
		return nil, err
	}
	if base := l.config.fileBase; base.text != "" {
		if l.fileBase, err = l.resolveFolder(l.folder, base.text); err != nil {
			return nil, l.config.errorAt(base.at, "file_base is not a folder of the repository: %v", err)
		}
	}
	if l.target, err = l.config.target(opts.Target); err != nil {
		return nil, err
	}
	if l.selection, err = newSelection(opts); err != nil {
		return nil, err
	}
	if l.selection.objects, err = l.findObjectFiles(); err != nil {
		return nil, err
	}
	if l.env, err = allowedEnvironment(opts); err != nil {
		return nil, err
	}
	if err := l.readLevantFiles(); err != nil {
		return nil, err
	}
	return l, l.readValues()
}

func cleanPath(name string) string { return path.Clean(filepath.ToSlash(name)) }

func (l *loader) resolveFolder(from, name string) (string, error) {
	if path.IsAbs(name) {
		return "", tree.ErrOutside
	}
	folder, info, err := l.tree.Resolve(from, name)
	if err == nil && !info.IsDir() {
		err = errors.New("it is a file")
	}
	return folder, tree.Cause(err)
}

// units lists the files to load: those found, and those that the user named.
func (l *loader) units(found discover.Found) ([]*unit, error) {
	units := make([]*unit, len(found.Files))
	byName := make(map[string]*unit, len(units))
	for i, f := range found.Files {
		units[i] = &unit{File: f}
		byName[f.Name] = units[i]
	}
	for _, name := range l.selection.paths {
		if u := byName[name]; u != nil {
			u.named = true
			continue
		}
		if l.selection.objects.has(name) {
			continue
		}
		resolved, info, err := l.tree.Resolve(".", name)
		if err == nil && info.Mode().IsRegular() {
			u := &unit{named: true, undiscovered: true}
			u.File, err = discover.Named(l.tree, name, resolved, l.opts.Target)
			units, byName[name] = append(units, u), u
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%s does not exist; name a jobspec or a folder, or choose a job by its ID with --job", name)
		} else if err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", name, tree.Cause(err))
		}
	}
	return units, nil
}

func (l *loader) loadAll(units []*unit) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), 8, len(units)) {
		workers.Go(func() {
			for i := next.Add(1); i <= int64(len(units)); i = next.Add(1) {
				l.load(units[i-1])
			}
		})
	}
	workers.Wait()
}

// sortOut records what is no jobspec, and returns the rest: the jobspecs, and a
// unit for each path that discovery could not read.
func (p *Project) sortOut(units []*unit, found discover.Found) []*unit {
	named := map[string]bool{}
	units = slices.DeleteFunc(units, func(u *unit) bool {
		if u.named {
			named[u.Name] = true
		}
		if u.passedOver != "" {
			p.PassedOver = append(p.PassedOver, PassedOver{u.Name, u.passedOver})
		}
		return u.passedOver != ""
	})
	for _, note := range found.PassedOver {
		if !named[note.Path] {
			p.PassedOver = append(p.PassedOver, PassedOver{note.Path, note.Text})
		}
	}
	units = p.dropAliases(units)
	slices.SortFunc(p.PassedOver, func(a, b PassedOver) int { return cmp.Compare(a.File, b.File) })
	for _, note := range found.Errors {
		u := &unit{File: discover.File{Name: note.Path}}
		u.fail(0, "%s", note.Text)
		units = append(units, u)
	}
	for _, note := range found.Warnings {
		if !p.Narrowed {
			p.Warnings = append(p.Warnings, &Error{File: note.Path, Message: note.Text})
		}
	}
	return units
}

// dropAliases counts a jobspec once when symlinks lead to it and give the same job.
func (p *Project) dropAliases(units []*unit) []*unit {
	type identity struct {
		file, hash string
		key
	}
	identify := func(u *unit) identity { return identity{u.Resolved, u.spec.hash, u.spec.key()} }
	first := map[identity]*unit{}
	for _, u := range units {
		if u.spec != nil && (first[identify(u)] == nil || u.Name == u.Resolved) {
			first[identify(u)] = u
		}
	}
	return slices.DeleteFunc(units, func(u *unit) bool {
		if u.spec == nil || first[identify(u)] == u {
			return false
		}
		kept := first[identify(u)]
		kept.aliases = append(kept.aliases, u.Name)
		p.PassedOver = append(p.PassedOver, PassedOver{u.Name, "the same file as " + kept.Name})
		return true
	})
}
