package jobspec

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/nomad/api"
)

func (d *decoder) job(b *hclsyntax.Block) (*api.Job, Tokens) {
	var j jobBlock
	d.fields(block{b, d.scope.Context()}, jobSchema(), reflect.ValueOf(&j).Elem())
	job := new(j.Job)
	job.Meta = j.Meta
	if p := job.Periodic; p != nil && (p.Spec != nil || p.Specs != nil) {
		p.SpecType = new(api.PeriodicSpecCron)
	}
	for _, t := range j.Tasks {
		job.TaskGroups = append(job.TaskGroups, &api.TaskGroup{Name: new(t.Name), Tasks: []*api.Task{new(t.Task)}})
	}
	for _, g := range j.Groups {
		job.TaskGroups = append(job.TaskGroups, new(g.TaskGroup))
	}
	for _, g := range job.TaskGroups {
		for _, t := range g.Tasks {
			t.Vault = vaultWithDefaults(cmp.Or(t.Vault, j.Vault))
			t.Secrets = slices.Concat(t.Secrets, j.Secrets)
		}
	}
	return job, j.Tokens
}

func (d *decoder) finishGroup(b block, g *groupBlock) {
	g.TaskGroup.Meta = g.Meta
	if len(g.Vaults) > 1 {
		d.warnf(b.find("vault"), "Nomad uses only the last vault block of a group; remove the others")
	}
	for _, t := range g.Tasks {
		if t.Vault == nil && len(g.Vaults) > 0 {
			t.Vault = &g.Vaults[len(g.Vaults)-1].Vault
		}
		if len(t.Secrets) == 0 {
			for _, s := range g.Secrets {
				t.Secrets = append(t.Secrets, &s.Secret)
			}
		} else if len(g.Secrets) > 0 {
			d.warnf(b.find("secret"), "Nomad drops the group's secrets for task %q, and repeats the task's own; put them all in the task", t.Name)
			t.Secrets = slices.Concat(t.Secrets, t.Secrets)
		}
		g.TaskGroup.Tasks = append(g.TaskGroup.Tasks, new(t.Task))
	}
	d.sortPorts(b, g.Networks)
	if p := g.Scaling; p != nil {
		if p.Type = cmp.Or(p.Type, "horizontal"); p.Type != "horizontal" {
			d.errorf(b.find("scaling"), `a group's scaling has the type "horizontal"; remove the type`)
		}
		if p.Max == nil {
			d.errorf(b.find("scaling"), `a group's scaling needs the argument "max"`)
		}
	}
}

func (d *decoder) finishTask(b block, t *taskBlock) {
	t.Task.Meta, t.Task.Env = t.Meta, t.Env
	for i, p := range t.Scaling {
		if slices.ContainsFunc(t.Scaling[:i], func(o *taskScaling) bool { return o.Resource == p.Resource }) {
			d.errorf(b.find("scaling"), "task takes one scaling %q; merge them", p.Resource)
			break
		}
		t.ScalingPolicies = append(t.ScalingPolicies, &p.ScalingPolicy)
	}
	if t.Resources != nil {
		d.sortPorts(b, t.Resources.Networks)
	}
	for _, tmpl := range t.Templates {
		setTemplateDefaults(tmpl)
	}
	if i := slices.IndexFunc(t.Identities, func(id *api.WorkloadIdentity) bool { return id.Name == "" || id.Name == "default" }); i >= 0 {
		t.Identity = t.Identities[i]
		t.Identities = slices.Delete(t.Identities, i, i+1)
	}
}

func (d *decoder) finishTaskScaling(b block, p *taskScaling) {
	p.Resource = strings.ToLower(p.Resource)
	if p.Resource != "cpu" && p.Resource != "mem" {
		d.errorf(b.DefRange(), `a task's scaling is labelled "cpu" or "mem"`)
		return
	}
	want := "vertical_" + p.Resource
	if p.Type = cmp.Or(p.Type, want); p.Type != want {
		d.errorf(b.DefRange(), "this scaling has the type %q; remove the type", want)
	}
}

// sortPorts moves static ports to ReservedPorts.
func (d *decoder) sortPorts(b block, networks []*api.NetworkResource) {
	for _, n := range networks {
		if len(n.DynamicPorts) == 0 {
			continue
		}
		if len(n.ReservedPorts) > 0 {
			d.warnf(b.find("network"), "Nomad drops reserved_ports beside a port block; write each as a port with static")
		}
		ports := n.DynamicPorts
		n.DynamicPorts, n.ReservedPorts = nil, nil
		for _, p := range ports {
			if p.Value > 0 {
				n.ReservedPorts = append(n.ReservedPorts, p)
			} else {
				n.DynamicPorts = append(n.DynamicPorts, p)
			}
		}
	}
}

func vaultWithDefaults(written *api.Vault) *api.Vault {
	if written == nil {
		return nil
	}
	v := *written
	v.Env = cmp.Or(v.Env, new(true))
	v.DisableFile = cmp.Or(v.DisableFile, new(false))
	v.ChangeMode = cmp.Or(v.ChangeMode, new("restart"))
	return &v
}

func setTemplateDefaults(t *api.Template) {
	t.ChangeMode = cmp.Or(t.ChangeMode, new("restart"))
	t.Perms = cmp.Or(t.Perms, new("0644"))
	t.Splay = cmp.Or(t.Splay, new(5*time.Second))
	t.ErrMissingKey = cmp.Or(t.ErrMissingKey, new(false))
	if s := t.ChangeScript; s != nil {
		if s.Args == nil {
			s.Args = []string{}
		}
		s.Timeout = cmp.Or(s.Timeout, new(5*time.Second))
		s.FailOnError = cmp.Or(s.FailOnError, new(false))
	}
}

// find returns the place of the first nested block of a type, or else of b itself.
func (b block) find(blockType string) hcl.Range {
	for _, child := range b.Body.Blocks {
		if child.Type == blockType {
			return child.DefRange()
		}
	}
	return b.DefRange()
}
