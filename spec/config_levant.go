package spec

import (
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/jobctl/jobctl/spec/internal/discover"
)

// A levantBlock says which files are Levant templates, and where their variables are.
type levantBlock struct {
	files    []string
	varFiles []setting
}

func readLevant(s *scope, r *settingsReader, b *hclsyntax.Block) {
	var block levantBlock
	r.read(b.Body, "a levant block", readers{
		"files":     func(a *hclsyntax.Attribute) { block.files = r.pathGlobs(a) },
		"var_files": func(a *hclsyntax.Attribute) { block.varFiles = r.paths(a) },
	})
	s.levant = append(s.levant, block)
	if s.levantFiles() == nil && b.Body.Attributes["files"] == nil {
		r.errorf(b.DefRange(), `the levant block names no templates; add files = ["jobs/**"]`)
	}
}

// levantFiles returns the patterns of all templates.
func (s *scope) levantFiles() (patterns []string) {
	for _, block := range s.levant {
		patterns = append(patterns, block.files...)
	}
	return patterns
}

// levantVarFiles returns the variable files of a template, the project's first. Where
// the project or a target has several blocks, each serves only its own files.
func (c *config) levantVarFiles(name string) (files []setting) {
	common := len(c.common.levant)
	for _, blocks := range [][]levantBlock{c.levant[:common], c.levant[common:]} {
		for _, block := range blocks {
			if len(blocks) == 1 || block.files == nil || discover.Covers(block.files, name) {
				files = append(files, block.varFiles...)
			}
		}
	}
	return files
}
