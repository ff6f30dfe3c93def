package spec

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/jobctl/jobctl/spec/internal/discover"
	"github.com/jobctl/jobctl/spec/internal/jobspec"
	"github.com/jobctl/jobctl/spec/internal/syntax"
	"github.com/jobctl/jobctl/spec/internal/tree"
)

// loadInstance loads u if it is an instance. A jobspec that is only named like one is not.
func (l *loader) loadInstance(u *unit, src []byte) (isInstance bool) {
	name, named := discover.InstanceName(u.Name)
	if !named {
		return false
	}
	body, diags := l.parseInstance(u.Name, src)
	if hasJob(body) {
		return false
	}
	u.id = name
	var in *instanceFile
	if body != nil {
		in, diags = decodeInstance(u.Name, name, body)
	}
	if diags == nil {
		diags = slices.Concat(l.instantiate(u, in, src), in.unknownTargets(l.config, l.target.Name))
	}
	// Like a variable file, an instance may be all secrets, and so is not quoted.
	errs, warnings := describer{file: u.Name, job: u.id}.all(diags)
	u.errors, u.instanceWarnings = append(u.errors, errs...), warnings
	u.unknownVariables = u.spec == nil && u.declared == nil
	return true
}

func (l *loader) parseInstance(name string, src []byte) (*hclsyntax.Body, hcl.Diagnostics) {
	defer l.limitMemory(src)()
	return syntax.Parse(name, src)
}

// instantiate gives u its jobs. It returns the faults that lie in the instance's own file.
func (l *loader) instantiate(u *unit, in *instanceFile, src []byte) hcl.Diagnostics {
	s, diags := l.sourceOf(u, in)
	if s != nil {
		u.source = sourcePath{s.name, s.resolved}
	}
	layers, more := l.layers(u, in)
	if diags = append(diags, more...); diags != nil {
		return diags
	}
	base := cmp.Or(l.fileBase, s.folder)
	l.cached(u, l.instanceFingerprint(src, s, layers, base), base, func(files *tree.Files) {
		if s.jobspec == nil {
			l.renderPack(u, s, layers, files)
		} else {
			l.decodeShared(u, in.name, s, layers, files)
		}
	})
	return nil
}

// decodeShared makes the job of an instance whose source is a jobspec.
func (l *loader) decodeShared(u *unit, name string, s *source, layers []layer, files *tree.Files) {
	defer l.limitMemory(s.text)()
	d := describer{file: s.name, src: s.text, sensitive: l.config.sensitive}
	own, diags := u.valuesOf(layers, func(f *sharedFile) (jobspec.Values, hcl.Diagnostics) { return f.values() })
	var res jobspec.Result
	if diags == nil {
		d.values = l.values.between(own)
		res, diags = s.jobspec.Decode(name, d.values, files)
	}
	u.declared, u.identity = res.Declared, res.Identity
	if res.Job != nil {
		text, exact := s.jobspec.SourceOf(res)
		u.setSpec(u.Name, res, text, "hcl2")
		u.spec.SourceFile, u.spec.inexact = s.name, !exact
		diags = append(diags, misplaced(files)...)
	}
	d.job = u.id
	u.errors, u.warnings = d.all(diags)
	blameInstance(u.Name, u.errors, u.warnings)
}

// blameInstance makes the instance the file of each fault, and moves the place that
// the fault had into its message.
func blameInstance(instance string, lists ...[]*Error) {
	for _, e := range slices.Concat(lists...) {
		if e.File != instance {
			e.File, e.Line, e.Message = instance, 0, e.Error()
		}
	}
}

func (l *loader) instanceFingerprint(src []byte, s *source, layers []layer, base string) fingerprint {
	if l.opts.Cache == nil {
		return fingerprint{}
	}
	sums := fmt.Appendf(nil, "%q %x", s.name, s.sum)
	for _, layer := range layers {
		if f := layer.file; f != nil {
			sums = fmt.Appendf(sums, " %q %x", f.Name, f.sum)
		}
	}
	return l.fingerprint(src, []ownFile{{VarFile: VarFile{Data: sums}}}, base)
}
