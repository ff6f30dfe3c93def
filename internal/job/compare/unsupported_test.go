package compare

import (
	"reflect"
	"slices"
	"testing"

	"github.com/hashicorp/nomad/api"
)

func TestUnsupported(t *testing.T) {
	t.Parallel()
	job := withTask(api.Task{
		Vault:     &api.Vault{Policies: []string{"shop"}, Role: "shop", Cluster: "default"},
		Templates: []*api.Template{{DestPath: new("a"), Once: new(true)}, {DestPath: new("b"), Once: new(false)}},
	})
	const task = "group[web].task[app]."
	once := task + "template[a].once (needs Nomad 1.10.2)"
	policies := task + "vault.policies (removed in Nomad 1.10.0)"
	for version, want := range map[string][]string{
		"1.6.3":          {task + "vault.role (needs Nomad 1.7.0)", once},
		"1.9.7+ent":      {once},
		"1.10.1":         {policies, once},
		"v1.10.2-beta.1": {policies},
		"":               nil,
	} {
		if got := Unsupported(job, version); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", version, got, want)
		}
		if left := Unsupported(WithoutUnsupported(job, version), version); left != nil {
			t.Errorf("%q: %q is left", version, left)
		}
	}
}

func TestTablesNameRealFields(t *testing.T) {
	t.Parallel()
	known := map[string]bool{}
	for typ := range schema() {
		known[typ.Name()] = true
		for f := range typ.Fields() {
			known[typ.Name()+"."+f.Name] = true
		}
	}
	for _, table := range []any{releases, untagged, labels, strict, unordered} {
		for _, id := range reflect.ValueOf(table).MapKeys() {
			if !known[id.String()] {
				t.Errorf("a job has no %s", id)
			}
		}
	}
}
