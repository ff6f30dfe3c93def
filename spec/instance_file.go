package spec

import (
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
)

// An instanceFile is the contents of NAME.instance.hcl.
type instanceFile struct {
	name    string
	source  setting
	common  instanceVars
	targets map[string]instanceVars
}

// instanceVars is what the top level of an instance, or one of its target blocks, sets.
type instanceVars struct {
	at    hcl.Range
	files []setting
	vars  jobspec.Values
}

func decodeInstance(file, name string, body *hclsyntax.Body) (*instanceFile, hcl.Diagnostics) {
	in, r := &instanceFile{name: name, targets: map[string]instanceVars{}}, new(settingsReader)
	top := in.common.readers(r, file)
	top["source"] = func(a *hclsyntax.Attribute) { in.source = r.text(a) }
	r.read(body, "an instance", top, "target")
	for _, b := range body.Blocks {
		if b.Type != "target" || !r.checkLabels(b, true) {
			continue
		}
		if _, twice := in.targets[b.Labels[0]]; twice {
			r.errorf(b.DefRange(), "target %q is defined twice; merge them", b.Labels[0])
		}
		t := instanceVars{at: b.DefRange()}
		r.read(b.Body, "an instance's target block", t.readers(r, file))
		in.targets[b.Labels[0]] = t
	}
	if name == "" {
		r.errorf(syntax.Whole(file), "an instance's file is named for its job; call it like web%s", discover.InstanceSuffix)
	}
	if r.diags == nil && in.source.text == "" {
		r.errorf(syntax.Whole(file), `the instance has no source; add source = "PATH" with a jobspec or the folder of a Nomad Pack`)
	}
	return in, r.diags
}

func (v *instanceVars) readers(r *settingsReader, file string) readers {
	return readers{
		"var_files": func(a *hclsyntax.Attribute) {
			v.files = r.list(a)
			for _, item := range v.files {
				if !isRelative(item.text) {
					r.errorf(item.at, `var_files takes paths from the instance's folder, with forward slashes, such as "../common.hcl"`)
				}
			}
		},
		"vars": func(a *hclsyntax.Attribute) {
			v.vars = jobspec.Values{Origin: file, ByName: r.values(a), Strict: true}
		},
	}
}

// looksLikeInstance recognises an instance with a misspelt name. If it were skipped, the
// job whose file it replaces would be pruned.
func looksLikeInstance(file string, body *hclsyntax.Body) bool {
	if body == nil || body.Attributes["source"] == nil {
		return false
	}
	hasSettings := len(body.Attributes)+len(body.Blocks) > 1
	if !hasSettings && !strings.Contains(strings.ToLower(path.Base(file)), ".inst") {
		return false
	}
	_, diags := decodeInstance(file, "name", body)
	return diags == nil
}

func isRelative(name string) bool { return !path.IsAbs(name) && !strings.Contains(name, `\`) }

// unknownTargets warns of target blocks that no run can choose. One that seems meant for the
// chosen target is an error, since the job would be applied there without its values.
func (in *instanceFile) unknownTargets(c *config, chosen string) (diags hcl.Diagnostics) {
	_, hasChosen := in.targets[chosen]
	for _, name := range slices.Sorted(maps.Keys(in.targets)) {
		if _, known := c.targets[name]; known {
			continue
		}
		hint := syntax.Suggest(name, maps.Keys(c.targets))
		report := syntax.Warnf
		if !hasChosen && hint != "" && hint == syntax.Suggest(name, slices.Values([]string{chosen})) {
			report = syntax.Errorf
		}
		if hint == "" {
			hint = fmt.Sprintf("; add target %q {} there, or remove this block", name)
		}
		diags = append(diags, report(in.targets[name].at, "%s has no target %q%s", c.name, name, hint)...)
	}
	return diags
}
