package jobspec

import (
	"bytes"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/nomad/api"
	"github.com/zclconf/go-cty/cty"

	"github.com/jobctl/jobctl/spec/internal/syntax"
)

// placeholder returns the first part of text that another tool was meant to
// replace before Nomad saw it, and advice. Nomad itself fills in the names in env.
func placeholder(text string, env map[string]string) (found, advice string) {
	for _, opener := range [...]string{"[[", "{{"} {
		if i := strings.Index(text, opener); i >= 0 {
			return text[i:], syntax.Template([]byte(text[i:]), []byte(text[i:]))
		}
	}
	for _, rest := range strings.Split(text, "${")[1:] {
		name, _, _ := strings.Cut(rest, "}")
		if _, set := env[name]; !set && !strings.ContainsAny(name, ".[") && name == strings.ToLower(name) {
			return "${" + name + "}", syntax.TerraformAdvice
		}
	}
	return "", ""
}

// placeholderHint explains why a string is not the number or list that was wanted.
func placeholderHint(v cty.Value) string {
	if v.Type() != cty.String || v.IsNull() {
		return ""
	}
	if _, advice := placeholder(v.AsString(), nil); advice != "" {
		return "; " + advice
	}
	if strings.Contains(v.AsString(), "${") {
		return "; Nomad fills in ${...} only in strings, when the task runs"
	}
	return ""
}

// warnOfPlaceholders recognises a template that happens to be a valid jobspec, by
// the fields that can have no use for such text.
func warnOfPlaceholders(in Input, job *api.Job) hcl.Diagnostics {
	check := func(text string, env map[string]string) hcl.Diagnostics {
		found, advice := placeholder(text, env)
		if at := bytes.Index(in.Source, []byte(found)); advice != "" && at > 0 && in.Source[at-1] != '$' { // $${ is meant as written
			return syntax.Warnf(syntax.At(in.Name, in.Source, at), "Nomad will not fill this in: %s", advice)
		}
		return nil
	}
	texts := slices.Clone(job.Datacenters)
	for _, field := range [...]*string{job.ID, job.Namespace, job.Region, job.NodePool} {
		if field != nil {
			texts = append(texts, *field)
		}
	}
	for _, text := range texts {
		if warning := check(text, nil); warning != nil {
			return warning
		}
	}
	for _, g := range job.TaskGroups {
		for _, t := range g.Tasks {
			// A template with env = true can define any name.
			if image, ok := t.Config["image"].(string); ok && !slices.ContainsFunc(t.Templates, setsEnv) {
				if warning := check(image, t.Env); warning != nil {
					return warning
				}
			}
		}
	}
	return nil
}

func setsEnv(t *api.Template) bool { return t.Envvars != nil && *t.Envvars }
