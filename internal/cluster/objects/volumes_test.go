package objects

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/lab"
	"github.com/jobctl/jobctl/internal/object"
)

const (
	bareHostVolume = "type = \"host\"\nname = \"NAME\"\n"
	hostVolume     = bareHostVolume + "plugin_id = \"mkdir\"\n"
)

// wantRefusal checks that a change is neither offered nor made.
func (b bench) wantRefusal(name, source string, parts ...string) {
	b.t.Helper()
	want := b.parse(name, source)
	before, difference, err := b.compare(want)
	lab.Must(b.t, err)
	b.wantError(errors.New(difference.Refusal), parts...)
	b.wantError(b.write(want), parts...)
	if after, _, _ := b.compare(want); after.Created != before.Created {
		b.t.Errorf("%s was made anew", want.Key)
	}
}

func TestHostVolumesAreStoredAsByTheCLI(t *testing.T) {
	t.Parallel()
	lab.EachVersion(t, func(t *testing.T, version string) {
		b := newBench(t, version, object.Volume)
		if version != lab.Latest {
			b.wantError(b.write(b.parse("old", hostVolume)), "a dynamic host volume needs Nomad 1.10.0", version)
			return
		}
		const create = "volume create -detach"
		b.agree(create, "bare", hostVolume)
		b.agree(create, "full", hostVolume+`
node_pool    = "default"
capacity_min = "1.5 GB"
capacity_max = 2147483648
parameters   = { mode = "0750" }
capability {
  access_mode     = "single-node-writer"
  attachment_mode = "file-system"
}
capability {
  access_mode     = "single-node-reader-only"
  attachment_mode = "file-system"
}
constraint {
  attribute = "${attr.nomad.version}"
  version   = ">= 1.10"
}
constraint {
  attribute = "${node.datacenter}"
  value     = "dc1"
}`)
		b.agree(create, "json", `{"type": "host", "name": "NAME", "plugin_id": "mkdir", "capability": [{"access_mode": "single-node-multi-writer", "attachment_mode": "file-system"}]}`)
		registered := bareHostVolume + fmt.Sprintf("node_id = %q\nhost_path = %q\n", b.cluster.Clients[0].NodeID, t.TempDir())
		b.agree("volume register", "registered", registered+`capacity = "50mb"`)

		b.wantChange("bare-own", hostVolume+`parameters { mode = "0700" }`, "parameters.mode")
		b.wantChange("json-own", hostVolume, "capability.access_mode")
		b.wantChange("registered-own", registered+`capacity = "1GiB"`, "capacity")
		const deletes = "`nomad volume delete -type host -namespace "
		b.wantRefusal("bare-cli", hostVolume+`node_pool = "other"`, "change of node_pool needs a new volume", deletes)
		b.wantRefusal("bare-cli", bareHostVolume+`plugin_id = "other"`, "plugin_id", deletes)
		b.wantRefusal("bare-cli", registered, "needs a new volume", deletes)
		b.wantRefusal("full-cli", hostVolume, "constraint", deletes)
		b.wantRefusal("bare-cli", csiVolume("any"), "change of type", deletes)
	})
}

func csiVolume(plugin string) string {
	return `type = "csi"
id        = "NAME"
plugin_id = "` + plugin + `"
capability {
  access_mode     = "single-node-writer"
  attachment_mode = "file-system"
}
`
}

func TestCSIVolumesAreStoredAsByTheCLI(t *testing.T) {
	t.Parallel()
	lab.EachVersion(t, func(t *testing.T, version string) {
		b := newBench(t, version, object.Volume)
		plugin := lab.NewCSIPlugin(t, b.cluster.Namespace)
		job := lab.Parse(t, plugin.Jobspec())
		job.Namespace = &b.cluster.Namespace
		b.cluster.Store(t, job)
		named := csiVolume(plugin.ID) + "name = \"NAME\"\n"
		// This write waits for the plugin.
		lab.Must(t, b.write(b.parse("first", named)))

		const settings = `
capacity_max = "20G"
mount_options {
  fs_type     = "ext4"
  mount_flags = ["noatime", "password=hunter2"]
}
secrets {
  key = "open sesame"
}
parameters {
  "csi.storage.k8s.io/fstype" = "ext4"
  replicas                    = 3
}
topology_request {
  required {
    topology { segments { rack = "R1" } }
    topology { segments = { rack = "R2", zone = "a" } }
  }
  preferred {
    topology { segments { rack = "R1" } }
  }
}
`
		b.agree("volume create", "full", named+settings+`capacity_min = "10GiB"`)
		registered := csiVolume(plugin.ID) + "external_id = \"share\"\n"
		b.agree("volume register", "registered", registered+settings+`context { server = "nas" }`)
		b.agree("volume create", "json", `{"type": "csi", "id": "NAME", "name": "NAME", "plugin_id": "`+plugin.ID+`",
			"capability": [{"access_mode": "multi-node-multi-writer", "attachment_mode": "file-system"}], "parameters": {"a": "b"}}`)

		created := plugin.Created()
		b.wantChange("full-own", named+settings+`capacity_min = "12GiB"`, "capacity_min")
		b.wantChange("json-own", named, "capability.access_mode")
		b.wantChange("registered-own", registered+settings+`context { server = "new" }`, "context.server")
		const deletes = "`nomad volume deregister -namespace "
		b.wantRefusal("json-cli", named+`parameters { a = "c" }`, "change of parameters needs a new volume", deletes)
		b.wantRefusal("json-cli", named+`external_id = "other"`, "external_id", deletes)
		b.wantRefusal("full-cli", named+strings.Replace(settings, "20G", "1G", 1), "capacity_max", deletes)
		if now := plugin.Created(); !slices.Equal(now, created) {
			t.Errorf("the plugin has created %q, want only %q", now, created)
		}

		err := b.write(b.parse("bad", csiVolume(plugin.ID)+settings+fmt.Sprintf("name = %q", lab.CSIRefused)))
		b.wantError(err, "cannot serve", "noatime")
		if text := fmt.Sprint(err); strings.Contains(text, "hunter2") || strings.Contains(text, "sesame") {
			t.Errorf("the error has a secret: %s", text)
		}

		reader := b.with(`namespace "*" { capabilities = ["csi-read-volume"] }`)
		reader.wantUnchanged(reader.parse("json-own", named))
		reader.wantRuleAllows(reader.parse("allowed", named), "csi-write-volume")
	})
}

// wantRuleAllows checks that a refusal prints a rule, and that the rule is enough for the write.
func (b bench) wantRuleAllows(want *object.Object, capability string) {
	b.t.Helper()
	_, err := b.store.Write(b.t.Context(), want, nil)
	if !errors.Is(err, nomad.ErrForbidden) {
		b.t.Fatalf("got %v, want a refusal", err)
	}
	b.wantError(err, capability)
	_, rule, _ := strings.Cut(err.Error(), "ACL policy:")
	lab.Must(b.t, b.with(rule).write(want))
}

func TestRefusalsSayWhichRightIsMissing(t *testing.T) {
	t.Parallel()
	const nothing = `node { policy = "read" }`
	volumes := newBench(t, lab.Latest, object.Volume).with(nothing)
	volumes.wantRuleAllows(volumes.parse("made", hostVolume), "host-volume-create")
	registered := bareHostVolume + fmt.Sprintf("node_id = %q\nhost_path = %q\n", volumes.cluster.Clients[0].NodeID, t.TempDir())
	volumes.wantRuleAllows(volumes.parse("registered", registered), "host-volume-register")
	_, _, err := volumes.compare(volumes.parse("made", hostVolume))
	volumes.wantError(err, "host-volume-read")
	_, _, err = volumes.compare(volumes.parse("csi", csiVolume("any")))
	volumes.wantError(err, "csi-read-volume")

	pools := newBench(t, lab.Latest, object.NodePool).with(nothing)
	pools.wantRuleAllows(pools.parse("pool", `node_pool "NAME" {}`), `"write"`)

	for kind, source := range map[object.Kind]string{object.Namespace: `name = "NAME"`, object.Policy: nothing} {
		b := newBench(t, lab.Latest, kind).with(nothing)
		_, err := b.store.Write(t.Context(), b.parse("new", source), nil)
		b.wantError(err, "only a management token may write")
	}
}
