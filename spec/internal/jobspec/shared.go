package jobspec

import (
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/jobctl/jobctl/spec/internal/eval"
	"github.com/jobctl/jobctl/spec/internal/syntax"
)

// Shared is a jobspec that many instances evaluate. It is safe for concurrent use, and is
// parsed once for each goroutine that uses it at the same time.
type Shared struct {
	name   string
	source []byte
	parse  func() (*hclsyntax.Body, hcl.Diagnostics)

	mu   sync.Mutex
	idle []*file
}

// NewShared returns the jobspec whose source parse reads. Each call must give a new body.
func NewShared(name string, source []byte, parse func() (*hclsyntax.Body, hcl.Diagnostics)) *Shared {
	return &Shared{name: name, source: source, parse: parse}
}

// Decode evaluates the jobspec for one instance, whose name is the job's ID and name
// unless the jobspec sets an id.
func (s *Shared) Decode(instance string, values []Values, files eval.Files) (Result, hcl.Diagnostics) {
	in := Input{Name: s.name, Source: s.source, Values: values, Files: files}
	f := s.take()
	if f == nil {
		var diags hcl.Diagnostics
		if in.Body, diags = s.parse(); in.Body == nil {
			return Result{}, diags
		}
		f = prepare(in)
	}
	f.instance = instance
	res, diags := f.decode(in)
	if res.Job != nil && f.naming.byInstance {
		res.Identity.Label = instance
	}
	res.naming = f.naming
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle = append(s.idle, f)
	return res, diags
}

func (s *Shared) take() (f *file) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if last := len(s.idle) - 1; last >= 0 {
		f, s.idle = s.idle[last], s.idle[:last]
	}
	return f
}

// naming says how an instance's job came by its ID and name.
type naming struct {
	byInstance bool
	// replacedName says that the jobspec has another name, which did not count.
	replacedName bool
	label        hcl.Range
}

// SourceOf returns the jobspec with the instance's name as its label, on the same lines.
// It is exact if Nomad would make the same ID and name from it.
func (s *Shared) SourceOf(res Result) (text string, exact bool) {
	n := res.naming
	switch {
	case !n.byInstance:
		return string(s.source), true
	case syntax.IsJSON(s.source):
		return string(s.source), false
	}
	label := hclwrite.TokensForValue(cty.StringVal(*res.Job.ID)).Bytes()
	return string(slices.Concat(s.source[:n.label.Start.Byte], label, s.source[n.label.End.Byte:])), !n.replacedName
}
