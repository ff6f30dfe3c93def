// Package aclpolicy reads and compares the files of `nomad acl policy apply`.
package aclpolicy

import (
	"fmt"
	"path"
	"strings"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/object"
	"github.com/jobctl/jobctl/internal/object/document"
	"github.com/jobctl/jobctl/internal/text/pattern"
)

// Body is a policy's rules, description and workload.
type Body struct{ *api.ACLPolicy }

// Kind implements object.Body.
func (Body) Kind() object.Kind { return object.Policy }

var validName = pattern.Lazy(`^[a-zA-Z0-9-]{1,128}$`)

// Parse is the object.Parser of policies. A policy is named for its file, up to the first dot.
func Parse(f object.File) (*object.Object, error) {
	name, _, _ := strings.Cut(path.Base(f.Name), ".")
	if !validName().MatchString(name) {
		return nil, object.Errorf(0, "a policy is named for its file, and Nomad takes only letters, digits and dashes, not %q; rename the file", name)
	}
	flags := f.Policies[name]
	if len(flags.Description) > object.MaxDescription {
		return nil, object.Errorf(0, "the policy's description in jobctl.hcl is longer than Nomad's limit of %d bytes", object.MaxDescription)
	}
	warnings, err := checkRules(f.Data)
	if err != nil {
		return nil, err
	}
	policy := &api.ACLPolicy{Name: name, Description: flags.Description, Rules: withoutCR(string(f.Data))}
	if w := flags.Workload; w != (object.Workload{}) {
		policy.JobACL = &api.JobACL{Namespace: w.Namespace, JobID: w.Job, Group: w.Group, Task: w.Task}
	}
	body := Body{policy}
	hash := object.Digest(fmt.Appendf(nil, "%q", body.Fields()))
	return &object.Object{Key: Key(name), Hash: hash, Workload: flags.Workload, Warnings: warnings, Body: body}, nil
}

// Key returns a policy's key.
func Key(name string) object.Key { return object.Key{Kind: object.Policy, Name: name} }

func withoutCR(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// checkRules finds what every release of Nomad refuses. Capabilities are left to the server,
// since each release has more of them.
func checkRules(data []byte) ([]*object.Error, error) {
	top, err := document.Parse(data)
	if err != nil {
		return nil, err
	}
	var rules []*document.Block
	for _, name := range []string{"namespace", "node_pool", "host_volume"} {
		rules = append(rules, top.Labelled(name)...)
	}
	for _, name := range []string{"agent", "node", "operator", "plugin", "quota", "sentinel"} {
		rules = append(rules, top.Blocks(name)...)
	}
	if len(rules) == 0 {
		top.Failf("", `the file has no rule, such as namespace "default" { policy = "read" }`)
	}
	for _, rule := range rules {
		if rule.String("policy") != "" {
			rule.OneOf("policy", "deny", "list", "read", "scale", "write")
		}
		rule.Strings("capabilities")
		rule.Ignore("variables")
	}
	return top.Finish()
}

// Live wraps what Nomad has.
func Live(p *api.ACLPolicy) *object.Live {
	return &object.Live{Key: Key(p.Name), Index: p.ModifyIndex, Created: p.CreateIndex, Body: Body{p}}
}

// Workload returns what the policy is bound to.
func (b Body) Workload() object.Workload {
	if b.JobACL == nil {
		return object.Workload{}
	}
	return object.Workload{Namespace: b.JobACL.Namespace, Job: b.JobACL.JobID, Group: b.JobACL.Group, Task: b.JobACL.Task}
}

// Fields returns what is compared. Line endings, and blank lines around the rules, are not.
func (b Body) Fields() object.Fields {
	w := b.Workload()
	fields := object.Fields{"description": b.Description, "group": w.Group, "task": w.Task}
	fields["rules"] = strings.TrimSpace(withoutCR(strings.TrimPrefix(b.Rules, "\ufeff"))) + "\n"
	if w.Namespace != "" {
		fields["job"] = w.Namespace + "/" + w.Job
	}
	return fields
}
