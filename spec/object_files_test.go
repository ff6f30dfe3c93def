package spec

import (
	"errors"
	"strings"
	"testing"

	"github.com/jobctl/jobctl/internal/object"
)

func TestObjectsThatNomadWouldRefuseFailAtTheirLine(t *testing.T) {
	const csi = "type = \"csi\"\nid = \"a\"\nplugin_id = \"p\"\n"
	for _, tc := range []struct {
		kind       object.Kind
		text, want string
		line       int
	}{
		{object.Namespace, "\nname = \"a_b\"", "letters, digits and dashes", 2},
		{object.Namespace, `job "web" {}`, "needs a name", 0},
		{object.Namespace, "name = \"a\"\ndescription = \"" + strings.Repeat("x", 257) + `"`, "256 bytes", 2},
		{object.NodePool, `name = "a"`, "no block node_pool", 0},
		{object.NodePool, "\nnode_pool \"default\" {}", "built into Nomad", 2},
		{object.NodePool, "node_pool \"a\" {}\nnode_pool \"b\" {}", "one node pool", 2},
		{object.NodePool, "node_pool \"a\" {\nnode_identity_ttl = \"soon\"\n}", "duration", 2},
		{object.Policy, "# Nothing yet.", "no rule", 0},
		{object.Policy, "\nnamespace { policy = \"read\" }", "needs a name", 2},
		{object.Policy, "node {\npolicy = \"raed\"\n}", "must be one of", 2},
		{object.Volume, "\ntype = \"nfs\"", `type = "host"`, 2},
		{object.Volume, "type = \"host\"\nname = \"a\"\nhost_path = \"/srv\"", "needs node_id", 3},
		{object.Volume, "type = \"host\"\nname = \"a\"\ncapacity_min = \"1G\"", "capacity_max", 3},
		{object.Volume, csi + `access_mode = "single-node-writer"`, "needs a capability block", 4},
		{object.Volume, csi + "capability {\naccess_mode = \"rw\"\n}", "access_mode must be one of", 5},
	} {
		_, err := objectParsers[tc.kind](object.File{Name: "a.hcl", Data: []byte(tc.text), Namespace: "default"})
		got, ok := errors.AsType[*object.Error](err)
		if !ok || got.Line != tc.line || !strings.Contains(got.Message, tc.want) {
			t.Errorf("the %s %.60q gives %#v, want %q at line %d", tc.kind, tc.text, got, tc.want, tc.line)
		}
	}
}

func TestTheHashOfACSIVolumeHoldsNoSecret(t *testing.T) {
	hash := func(secret, flag string) string {
		o, err := objectParsers[object.Volume](object.File{Namespace: "default", Data: []byte(`type = "csi", id = "a", plugin_id = "p"
			capability { access_mode = "single-node-writer", attachment_mode = "file-system" }
			secrets { key = "` + secret + `" }
			mount_options { mount_flags = ["` + flag + `,password=` + secret + `"] }`)})
		if err != nil {
			t.Fatal(err)
		}
		return o.Hash
	}
	if hash("one", "ro") != hash("two", "ro") || hash("one", "ro") == hash("one", "rw") {
		t.Error("the hash must follow the flags, and not the secrets")
	}
}
