package spec

import (
	"cmp"
	"fmt"
	"path"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/jobctl/jobctl/spec/internal/discover"
	"github.com/jobctl/jobctl/spec/internal/syntax"
	"github.com/jobctl/jobctl/spec/internal/tree"
)

// blockTypes are the blocks of jobctl.hcl, apart from target. Each is read in a file of its own.
var blockTypes = []blockType{
	{name: "rollout", labelled: true, inTarget: true, read: readRollout},
	{name: "freeze", labelled: true, inTarget: true, read: readFreeze},
	{name: "manage", inTarget: true, read: readManage},
	{name: "policy", labelled: true, inTarget: true, read: readPolicy},
	{name: "levant", inTarget: true, read: readLevant},
}

// A scope holds what blocks, include and exclude set: the project's, followed by the chosen target's.
type scope struct {
	include, exclude []string
	rollouts         []rolloutBlock
	freezes          []Freeze
	managed          managed
	levant           []levantBlock
	policies         map[string]policyBlock
}

type blockType struct {
	name     string
	labelled bool // it takes one name, and otherwise none
	inTarget bool // a target block may hold it too
	// read adds the block to s. Each target has a scope of its own, which gets the project's blocks first.
	read func(s *scope, r *settingsReader, b *hclsyntax.Block)
}

// config is the contents of jobctl.hcl.
type config struct {
	name string
	src  []byte

	project   string
	sensitive []string
	fileBase  setting
	targets   map[string]targetBlock
	// scope is that of the chosen target, and common that of the project alone.
	scope
	common scope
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
	}, append([]string{"target"}, blockNames(false)...)...)
	c.readBlocks(r, body, false)
	c.common = c.scope
	for _, b := range body.Blocks {
		if b.Type == "target" && r.checkLabels(b, true) {
			c.addTarget(r, b, body)
		}
	}
	return r.diags
}

func blockNames(inTarget bool) (names []string) {
	for _, t := range blockTypes {
		if t.inTarget || !inTarget {
			names = append(names, t.name)
		}
	}
	return names
}

func (s *scope) readBlocks(r *settingsReader, body *hclsyntax.Body, inTarget bool) {
	for _, b := range body.Blocks {
		for _, t := range blockTypes {
			allowed := t.inTarget || !inTarget
			if t.name == b.Type && allowed && r.checkLabels(b, t.labelled) {
				t.read(s, r, b)
			}
		}
	}
}

func (r *settingsReader) checkLabels(b *hclsyntax.Block, labelled bool) bool {
	switch {
	case labelled && (len(b.Labels) != 1 || b.Labels[0] == ""):
		r.errorf(b.DefRange(), `a %s block takes one name; write %s "name" { ... }`, b.Type, b.Type)
	case !labelled && len(b.Labels) > 0:
		r.errorf(b.DefRange(), `a %s block takes no name; write %s { ... }`, b.Type, b.Type)
	default:
		return true
	}
	return false
}
