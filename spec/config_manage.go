package spec

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/jobctl/jobctl/internal/object"
)

// managed holds the globs of the manage blocks. It is nil if there is no such block.
type managed map[object.Kind][]setting

// readManage adds to the lists of earlier blocks, as a target's include does.
func readManage(s *scope, r *settingsReader, b *hclsyntax.Block) {
	if s.managed == nil {
		s.managed = managed{}
	}
	known := readers{}
	for _, kind := range object.Kinds {
		known[kind.Setting()] = func(a *hclsyntax.Attribute) {
			for _, glob := range r.pathGlobs(a) {
				s.managed[kind] = append(s.managed[kind], setting{glob, a.Expr.Range()})
			}
		}
	}
	r.read(b.Body, "a manage block", known)
}

// A policyBlock holds the flags of one policy. Its job's namespace is "" unless it names one.
type policyBlock struct {
	object.PolicyFlags
	at hcl.Range
}

// readPolicy changes only what the block names, so that a target can move a policy's job.
func readPolicy(s *scope, r *settingsReader, b *hclsyntax.Block) {
	if s.policies == nil {
		s.policies = map[string]policyBlock{}
	}
	p := s.policies[b.Labels[0]]
	p.at = b.DefRange()
	w := &p.Workload
	r.read(b.Body, "a policy block", readers{
		"description": func(a *hclsyntax.Attribute) { p.Description = r.text(a).text },
		"job":         func(a *hclsyntax.Attribute) { w.Namespace, w.Job = r.jobName(a) },
		"group":       func(a *hclsyntax.Attribute) { w.Group = r.text(a).text },
		"task":        func(a *hclsyntax.Attribute) { w.Task = r.text(a).text },
	})
	switch {
	case w.Group != "" && w.Job == "":
		r.errorf(p.at, `a policy for a group needs its job; add job = "NAMESPACE/ID"`)
	case w.Task != "" && w.Group == "":
		r.errorf(p.at, `a policy for a task needs its group; add group = "NAME"`)
	}
	s.policies[b.Labels[0]] = p
}

func (r *settingsReader) jobName(a *hclsyntax.Attribute) (namespace, id string) {
	name := r.text(a)
	namespace, id, qualified := strings.Cut(name.text, "/")
	if !qualified {
		return "", name.text
	}
	if namespace == "" || id == "" {
		r.errorf(name.at, `%s must be "ID" or "NAMESPACE/ID"`, a.Name)
	}
	return namespace, id
}

// policyFlags puts the jobs that name no namespace into this one.
func (s *scope) policyFlags(namespace string) map[string]object.PolicyFlags {
	flags := map[string]object.PolicyFlags{}
	for name, block := range s.policies {
		f := block.PolicyFlags
		if f.Workload.Job != "" && f.Workload.Namespace == "" {
			f.Workload.Namespace = namespace
		}
		flags[name] = f
	}
	return flags
}
