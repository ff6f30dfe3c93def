package objects

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/lab"
	"github.com/jobctl/jobctl/internal/object"
	"github.com/jobctl/jobctl/internal/object/aclpolicy"
	"github.com/jobctl/jobctl/internal/object/namespace"
	"github.com/jobctl/jobctl/internal/object/nodepool"
	"github.com/jobctl/jobctl/internal/object/volume"
)

var kindParsers = map[object.Kind]object.Parser{
	object.Namespace: namespace.Parse, object.NodePool: nodepool.Parse, object.Policy: aclpolicy.Parse, object.Volume: volume.Parse,
}

// A bench is a namespace of a cluster with ACLs, and one kind's Store for it.
type bench struct {
	t       *testing.T
	cluster *lab.Cluster
	kind    object.Kind
	store   Store
	flags   object.PolicyFlags
}

func newBench(t *testing.T, version string, kind object.Kind) bench {
	t.Helper()
	c := lab.SharedWith(t, lab.Options{Version: version, Clients: 1, ACL: true})
	return bench{t: t, cluster: c, kind: kind, store: Stores(nomad.New(c.API), "")[kind]}
}

// with returns the bench as a token with only this policy sees it.
func (b bench) with(policy string) bench {
	b.t.Helper()
	config := b.cluster.Config()
	config.SecretID = b.cluster.NewToken(b.t, policy)
	client, err := api.NewClient(config)
	lab.Must(b.t, err)
	b.store = Stores(nomad.New(client), "")[b.kind]
	return b
}

// named gives an object a name of this test's own, and fills it in for NAME.
func (b bench) named(name, source string) (unique, filled string) {
	unique = b.cluster.Namespace + "-" + name
	return unique, strings.ReplaceAll(source, "NAME", unique)
}

func (b bench) parse(name, source string) *object.Object {
	b.t.Helper()
	name, source = b.named(name, source)
	o, err := kindParsers[b.kind](object.File{
		Name: name + ".hcl", Data: []byte(source), Namespace: b.cluster.Namespace, Policies: map[string]object.PolicyFlags{name: b.flags},
	})
	lab.Must(b.t, err)
	return o
}

// cli runs a nomad command, which may hold NAME, on a file.
func (b bench) cli(command, name, source string) {
	b.t.Helper()
	_, command = b.named(name, command)
	_, source = b.named(name, source)
	dir := b.t.TempDir()
	lab.Must(b.t, os.WriteFile(filepath.Join(dir, "file.hcl"), []byte(source), 0o600))
	lab.NewRunner(b.t, b.cluster.Program, dir, b.cluster.Env()...).Run(append(strings.Fields(command), "file.hcl")...).Want(0)
}

func (b bench) compare(want *object.Object) (*object.Live, object.Difference, error) {
	live, err := b.store.Read(b.t.Context(), want.Key, want)
	if err != nil {
		return nil, object.Difference{}, err
	}
	difference, err := b.store.Compare(b.t.Context(), want, live)
	return live, difference, err
}

func (b bench) write(want *object.Object) error {
	live, _, err := b.compare(want)
	if err == nil {
		_, err = b.store.Write(b.t.Context(), want, live)
	}
	return err
}

func (b bench) wantUnchanged(want *object.Object) *object.Live {
	b.t.Helper()
	live, difference, err := b.compare(want)
	lab.Must(b.t, err)
	if live == nil || len(difference.Changes) > 0 || difference.Refusal != "" {
		b.t.Fatalf("%s is stored as %+v, and differs by %+v", want.Key, live, difference)
	}
	return live
}

// agree has the CLI and jobctl each write the file, under two names. Both must then be
// unchanged, and stored alike.
func (b bench) agree(command, name, source string) {
	b.t.Helper()
	b.cli(command, name+"-cli", source)
	theirs := b.wantUnchanged(b.parse(name+"-cli", source))
	ours := b.parse(name+"-own", source)
	lab.Must(b.t, b.write(ours))
	stored := b.wantUnchanged(ours)
	if diff := cmp.Diff(theirs.Body, stored.Body, storedAlike...); diff != "" {
		b.t.Errorf("%s: stored by the CLI (-) and by jobctl (+):\n%s", name, diff)
	}
	listed, err := b.store.List(b.t.Context())
	lab.Must(b.t, err)
	if !slices.ContainsFunc(listed, func(l *object.Live) bool { return l.Key == stored.Key && l.Created == stored.Created }) {
		b.t.Errorf("the list lacks %s", stored.Key)
	}
}

var storedAlike = []cmp.Option{
	cmpopts.EquateEmpty(),
	cmp.Comparer(func(a, b string) bool {
		return strings.ReplaceAll(a, "-cli", "-own") == strings.ReplaceAll(b, "-cli", "-own")
	}),
	cmp.FilterPath(func(p cmp.Path) bool {
		return slices.Contains([]string{".CreateIndex", ".ModifyIndex", ".CreateTime", ".ModifyTime"}, p.Last().String())
	}, cmp.Ignore()),
	cmpopts.IgnoreFields(api.HostVolume{}, "ID", "HostPath", "State"),
}

// wantChange checks the paths that differ, writes the object and checks that none is left.
func (b bench) wantChange(name, source string, paths ...string) {
	b.t.Helper()
	want := b.parse(name, source)
	before, difference, err := b.compare(want)
	lab.Must(b.t, err)
	var got []string
	for _, change := range difference.Changes {
		got = append(got, change.Path)
	}
	if !slices.Equal(got, paths) {
		b.t.Errorf("%s differs in %q, want %q", want.Key, got, paths)
	}
	lab.Must(b.t, b.write(want))
	if after := b.wantUnchanged(want); after.Created != before.Created {
		b.t.Errorf("%s was made anew", want.Key)
	}
}

func (b bench) wantError(err error, parts ...string) {
	b.t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			b.t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

func TestNamespacesAreStoredAsByTheCLI(t *testing.T) {
	t.Parallel()
	lab.EachVersion(t, func(t *testing.T, version string) {
		b := newBench(t, version, object.Namespace)
		b.agree("namespace apply", "bare", `name = "NAME"`)
		b.agree("namespace apply", "full", `
"name"      = "NAME"
Description = <<-EOT
  Two
  lines of ${text}
  EOT
capabilities = {
  enabled_task_drivers  = ["exec", "docker",]
  disabled_task_drivers = []
}
meta = { "cost.centre" = 42, paid = true, share = 0.5, empty = "" }
meta {
  owner = "ops" // merged with the first
}`)
		b.agree("namespace apply -json", "api", `{"Name": "NAME", "Description": "a\/b", "Meta": {"a": "b"}, "Quota": "", "ModifyIndex": 7,
			"Capabilities": {"EnabledTaskDrivers": ["exec"], "DisabledTaskDrivers": null}, "NodePoolConfiguration": null}`)
		b.agree("namespace apply", "json", `{"name": "NAME", "capabilities": {"disabled_task_drivers": ["raw_exec"]}, "meta": {"a": 1}}`)
		b.wantChange("api-own", `name = "NAME"`, "capabilities.enabled_task_drivers", "description", "meta.a")

		const modes = "name = \"NAME\"\ncapabilities { enabled_network_modes = [\"bridge\"] }"
		if version == lab.Oldest {
			b.wantError(b.write(b.parse("modes", modes)), "capabilities.enabled_network_modes needs Nomad 1.8.4", lab.Oldest)
		} else {
			b.agree("namespace apply", "modes", modes)
		}
		b.wantError(b.write(b.parse("claims", "name = \"NAME\"\nrequired_extra_claims { a = \"b\" }")), "required_extra_claims needs Nomad 2.0.3")
	})
}

func TestNodePoolsAreStoredAsByTheCLI(t *testing.T) {
	t.Parallel()
	lab.EachVersion(t, func(t *testing.T, version string) {
		b := newBench(t, version, object.NodePool)
		b.agree("node pool apply", "bare", `node_pool "NAME" {}`)
		b.agree("node pool apply", "full", `node_pool "NAME" {
  description = "For $${team}"
  meta {
    racks = 3
    gpu   = true
  }
}`)
		b.agree("node pool apply -json", "api", `{"Name": "NAME", "Description": "$${kept}", "Meta": {"a": "b"}, "SchedulerConfiguration": null}`)
		b.wantChange("api-own", `node_pool "NAME" { description = "new" }`, "description", "meta.a")

		const ttl = `node_pool "NAME" { node_identity_ttl = "90m" }`
		if version == lab.Latest {
			b.agree("node pool apply", "ttl", ttl)
			b.wantChange("ttl-own", `node_pool "NAME" {}`, "node_identity_ttl")
		} else {
			b.wantError(b.write(b.parse("ttl", ttl)), "node_identity_ttl needs Nomad 1.11.0", version)
		}
	})
}

func TestPoliciesAreStoredAsByTheCLI(t *testing.T) {
	t.Parallel()
	lab.EachVersion(t, func(t *testing.T, version string) {
		const rules = "# Readers.\nnamespace \"*\" {\n  policy = \"read\"\n}\n\nnode { policy = \"read\" }\n"
		b := newBench(t, version, object.Policy)
		b.agree("acl policy apply NAME", "plain", rules)
		b.agree("acl policy apply NAME", "json", `{"namespace": {"a": {"policy": "read"}, "b": {"capabilities": ["list-jobs"]}}, "node": {"policy": "read"}}`)
		b.wantUnchanged(b.parse("plain-cli", strings.ReplaceAll(rules, "\n", "\r\n")))
		b.wantChange("plain-own", `node { policy = "write" }`, "rules")

		b.flags = object.PolicyFlags{Description: "Reads", Workload: object.Workload{Namespace: "shop", Job: "api", Group: "g", Task: "t"}}
		b.agree("acl policy apply -description Reads -namespace shop -job api -group g -task t NAME", "bound", rules)
		b.flags = object.PolicyFlags{}
		b.wantChange("bound-own", rules, "description", "group", "job", "task")

		gone := b.parse("plain-cli", rules)
		lab.Must(t, b.store.Delete(t.Context(), b.wantUnchanged(gone)))
		if live, _, err := b.compare(gone); live != nil || err != nil {
			t.Errorf("after its deletion the policy is %+v, %v", live, err)
		}
	})
}

func TestPolicyOfTheOwnTokenIsNotDeleted(t *testing.T) {
	t.Parallel()
	admin := newBench(t, lab.Latest, object.Policy)
	limited := admin.with(`node { policy = "read" }`)
	own, err := limited.store.List(t.Context())
	if err != nil || len(own) != 1 {
		t.Fatalf("the token lists %+v, %v", own, err)
	}
	for want, b := range map[bool]bench{true: limited, false: admin} {
		refusal, err := b.store.(DeleteGuard).RefuseDelete(t.Context(), own[0])
		if err != nil || strings.Contains(refusal, "own token") != want {
			t.Errorf("refused with %q, %v; want a refusal: %t", refusal, err, want)
		}
	}
}
