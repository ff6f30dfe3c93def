package spec

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/jobctl/jobctl/spec/internal/discover"
	"github.com/jobctl/jobctl/spec/internal/jobspec"
	"github.com/jobctl/jobctl/spec/internal/syntax"
	"github.com/jobctl/jobctl/spec/internal/tree"
)

// config is the contents of jobctl.hcl.
type config struct {
	name string
	src  []byte

	project                     string
	include, exclude, sensitive []string
	fileBase                    setting
	targets                     map[string]targetBlock
	rollouts                    []rolloutBlock
}

type targetBlock struct {
	Target
	varFiles []setting
	vars     jobspec.Values
	varsText string
}

// A rolloutBlock holds the settings that it names, for the jobs that match its label.
type rolloutBlock struct {
	label   setting
	glob    bool
	set     Settings
	prune   *bool
	depends bool // depends_on is set, if only to []
}

// readConfig reads the settings of the project in dir, which is folder without symlinks.
func readConfig(t *tree.Tree, dir, folder string) (*config, error) {
	found, err := discover.Settings(t.FS, folder)
	if err != nil {
		return nil, fmt.Errorf("cannot list the project's folder %s: %w", dir, tree.Cause(err))
	}
	name := path.Join(dir, cmp.Or(found, discover.SettingsFile))
	c := &config{name: name, targets: map[string]targetBlock{}}
	if found == "" {
		return c, nil
	}
	src, err := t.Read(name, syntax.MaxFileSize)
	if err != nil {
		return nil, &Error{File: name, Message: fmt.Sprintf("cannot read the settings: %v", tree.Cause(err))}
	}
	c.src = syntax.TrimBOM(src)
	body, diags := syntax.Parse(name, c.src)
	if diags == nil {
		diags = c.decode(body)
	}
	return c, c.describe(diags)
}

func (c *config) describe(diags hcl.Diagnostics) error {
	return describer{file: c.name, src: c.src, sensitive: c.sensitive}.first(diags)
}

func (c *config) errorAt(at hcl.Range, format string, args ...any) error {
	return c.describe(syntax.Errorf(at, format, args...))
}

func (c *config) decode(body *hclsyntax.Body) hcl.Diagnostics {
	r := new(settingsReader)
	r.read(body, "the top level", readers{
		"project":   func(a *hclsyntax.Attribute) { c.project = r.text(a).text },
		"include":   func(a *hclsyntax.Attribute) { c.include = r.pathGlobs(a) },
		"exclude":   func(a *hclsyntax.Attribute) { c.exclude = r.pathGlobs(a) },
		"sensitive": func(a *hclsyntax.Attribute) { c.sensitive = r.globs(a) },
		"file_base": func(a *hclsyntax.Attribute) { c.fileBase = r.text(a); c.fileBase.text = cleanPath(c.fileBase.text) },
	}, "target", "rollout")
	for _, b := range body.Blocks {
		switch {
		case b.Type != "target" && b.Type != "rollout":
		case len(b.Labels) != 1 || b.Labels[0] == "":
			r.errorf(b.DefRange(), `a %s block takes one name; write %s "name" { ... }`, b.Type, b.Type)
		case b.Type == "target":
			c.addTarget(r, b)
		default:
			c.addRollout(r, b)
		}
	}
	return r.diags
}

func (c *config) addTarget(r *settingsReader, b *hclsyntax.Block) {
	t := targetBlock{Target: Target{Name: b.Labels[0]}}
	if _, twice := c.targets[t.Name]; twice {
		r.errorf(b.DefRange(), "target %q is defined twice; merge them", t.Name)
	}
	r.read(b.Body, "a target block", readers{
		"address":   func(a *hclsyntax.Attribute) { t.Address = r.address(a) },
		"namespace": func(a *hclsyntax.Attribute) { t.Namespace = r.text(a).text },
		"region":    func(a *hclsyntax.Attribute) { t.Region = r.text(a).text },
		"var_files": func(a *hclsyntax.Attribute) { t.varFiles = r.paths(a) },
		"vars": func(a *hclsyntax.Attribute) {
			t.varsText = string(a.SrcRange.SliceBytes(c.src))
			t.vars = jobspec.Values{Origin: fmt.Sprintf("target %q", t.Name), ByName: r.values(a)}
		},
	})
	c.targets[t.Name] = t
}

func (c *config) addRollout(r *settingsReader, b *hclsyntax.Block) {
	o := rolloutBlock{label: setting{b.Labels[0], b.LabelRanges[0]}, glob: strings.ContainsAny(b.Labels[0], "*?[{")}
	r.checkGlob(o.label)
	r.read(b.Body, "a rollout block", readers{
		"depends_on": func(a *hclsyntax.Attribute) { o.set.DependsOn, o.depends = textsOf(r.list(a)), true },
		"canary":     func(a *hclsyntax.Attribute) { o.set.Canary = choice(r, a, CanaryManual, CanaryAuto) },
		"pending":    func(a *hclsyntax.Attribute) { o.set.Pending = choice(r, a, PendingWait, PendingSupersede) },
		"failed":     func(a *hclsyntax.Attribute) { o.set.Failed = choice(r, a, FailedRevert, FailedForward, FailedHold) },
		"pacing":     func(a *hclsyntax.Attribute) { o.set.Pacing = choice(r, a, PacingNative, PacingStrict) },
		"drift":      func(a *hclsyntax.Attribute) { o.set.Drift = choice(r, a, DriftCorrect, DriftReport) },
		"prune":      func(a *hclsyntax.Attribute) { o.prune = new(r.flag(a)) },
	})
	c.rollouts = append(c.rollouts, o)
}

func (c *config) target(name string) (targetBlock, error) {
	t, ok := c.targets[name]
	switch {
	case ok || name == "":
		return t, nil
	case len(c.targets) == 0:
		return t, fmt.Errorf("there is no target %q; define it in %s with target %q { ... }", name, c.name, name)
	}
	known := strings.Join(slices.Sorted(maps.Keys(c.targets)), ", ")
	return t, &Error{File: c.name, Message: fmt.Sprintf("there is no target %q, only %s%s", name, known, syntax.Suggest(name, maps.Keys(c.targets)))}
}

func (o *rolloutBlock) matches(id string) bool {
	return o.label.text == id || o.glob && matchName(o.label.text, id)
}

func (o *rolloutBlock) apply(id string, s *Settings) {
	if !o.matches(id) {
		return
	}
	if o.depends {
		// A glob such as "*" also matches the job that all the others wait for.
		s.DependsOn = slices.DeleteFunc(slices.Clone(o.set.DependsOn), func(need string) bool { return o.glob && need == id })
	}
	if o.prune != nil {
		s.Protected = !*o.prune
	}
	s.Canary, s.Pending = cmp.Or(o.set.Canary, s.Canary), cmp.Or(o.set.Pending, s.Pending)
	s.Failed, s.Pacing = cmp.Or(o.set.Failed, s.Failed), cmp.Or(o.set.Pacing, s.Pacing)
	s.Drift = cmp.Or(o.set.Drift, s.Drift)
}

// idleRollouts warns of blocks that match no job. One that protects a job from
// pruning has a use after the job has left.
func (c *config) idleRollouts(units []*unit) (warnings []*Error) {
	ids := jobIDs(units)
	for _, o := range c.rollouts {
		if o.prune == nil && !slices.ContainsFunc(ids, o.matches) {
			message := fmt.Sprintf("rollout %q matches no job%s", o.label.text, syntax.Suggest(o.label.text, slices.Values(ids)))
			warnings = append(warnings, &Error{File: c.name, Line: o.label.at.Start.Line, Message: message})
		}
	}
	return warnings
}
