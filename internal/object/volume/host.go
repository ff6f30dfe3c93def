package volume

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/object"
	"github.com/jobctl/jobctl/internal/object/document"
	"github.com/jobctl/jobctl/internal/text/words"
)

// HostRelease is the release of Nomad that brought dynamic host volumes.
const HostRelease = "1.10.0"

// defaultPlugin is what Nomad looks for if a file names none. It is not the built-in one.
const defaultPlugin = "default"

// Host is a dynamic host volume.
type Host struct{ *api.HostVolume }

// Kind implements object.Body.
func (Host) Kind() object.Kind { return object.Volume }

// Registered implements Body. Nomad also fills in the path of a volume that a plugin has made.
func (h Host) Registered() bool { return h.HostPath != "" && (h.PluginID == "" || h.CreateIndex == 0) }

// DeleteCommand implements Body.
func (h Host) DeleteCommand() string {
	return fmt.Sprintf("nomad volume delete -type host -namespace %s %s", words.ShellWord(h.Namespace), h.ID)
}

// LiveHost wraps what Nomad has.
func LiveHost(v *api.HostVolume) *object.Live {
	return &object.Live{Key: key(v.Namespace, v.Name), Index: v.ModifyIndex, Created: v.CreateIndex, Body: Host{v}}
}

func readHost(b *document.Block, o *object.Object) {
	v := &api.HostVolume{
		Namespace:                 o.Namespace,
		ID:                        b.String("id"),
		Name:                      b.Required("name"),
		PluginID:                  b.String("plugin_id"),
		NodePool:                  b.String("node_pool"),
		NodeID:                    b.String("node_id"),
		HostPath:                  b.String("host_path"),
		CapacityBytes:             b.Bytes("capacity"),
		RequestedCapacityMinBytes: b.Bytes("capacity_min"),
		RequestedCapacityMaxBytes: b.Bytes("capacity_max"),
		Parameters:                b.Map("parameters"),
	}
	for _, c := range b.Blocks("constraint") {
		v.Constraints = append(v.Constraints, readConstraint(c))
	}
	all := readCapabilities(b, "single-node-writer", "single-node-reader-only", "single-node-single-writer", "single-node-multi-writer")
	if len(all) == 0 {
		// Nomad adds this to a new volume, but not in an update.
		all = []capability{{"single-node-writer", "file-system"}}
	}
	for _, c := range all {
		v.RequestedCapabilities = append(v.RequestedCapabilities, &api.HostVolumeCapability{
			AccessMode: api.HostVolumeAccessMode(c.access), AttachmentMode: api.HostVolumeAttachmentMode(c.attachment),
		})
	}
	if v.HostPath != "" && v.NodeID == "" {
		b.Failf("host_path", "a volume with host_path is registered, which needs node_id; add that, or remove host_path to have the volume created")
	}
	if v.RequestedCapacityMaxBytes < v.RequestedCapacityMinBytes {
		b.Failf("capacity_min", "Nomad needs a capacity_max of at least capacity_min")
	}
	if v.HostPath == "" && v.PluginID == "" {
		o.Warnings = append(o.Warnings, object.Errorf(0, `without plugin_id Nomad needs a plugin named %q; for a plain folder, add plugin_id = "mkdir"`, defaultPlugin))
	}
	o.Name, o.Body, o.Hash = v.Name, Host{v}, Host{v}.Describe().Hash()
	if v.NodePool != "" {
		o.Needs = []object.Key{{Kind: object.NodePool, Name: v.NodePool}}
	}
}

func readConstraint(b *document.Block) *api.Constraint {
	c := &api.Constraint{LTarget: b.String("attribute"), RTarget: b.String("value"), Operand: cmp.Or(b.String("operator"), "=")}
	for _, operator := range []string{api.ConstraintVersion, api.ConstraintSemver, api.ConstraintRegex, api.ConstraintSetContains} {
		if b.Has(operator) {
			c.Operand, c.RTarget = operator, b.String(operator)
		}
	}
	for _, operator := range []string{api.ConstraintDistinctHosts, api.ConstraintDistinctProperty} {
		if b.Has(operator) || c.Operand == operator {
			b.Failf(operator, "Nomad takes no %s for a volume; remove the constraint", operator)
		}
	}
	return c
}

// Describe implements Body.
func (h Host) Describe() *document.Writer {
	w := &document.Writer{}
	w.String("type", "host")
	w.String("name", h.Name)
	w.String("namespace", h.Namespace)
	w.String("plugin_id", h.PluginID)
	w.String("node_pool", h.NodePool)
	w.String("node_id", h.NodeID)
	if h.Registered() {
		w.String("host_path", h.HostPath)
		w.Bytes("capacity", h.CapacityBytes)
	}
	w.Bytes("capacity_min", h.RequestedCapacityMinBytes)
	w.Bytes("capacity_max", h.RequestedCapacityMaxBytes)
	var all []capability
	for _, c := range h.RequestedCapabilities {
		all = append(all, capability{string(c.AccessMode), string(c.AttachmentMode)})
	}
	describeCapabilities(w, all)
	for _, c := range h.Constraints {
		w.Block("constraint", func() {
			w.String("attribute", c.LTarget)
			w.String("operator", c.Operand)
			w.String("value", c.RTarget)
		})
	}
	w.Map("parameters", h.Parameters)
	return w
}

// Among returns the one of a namespace's volumes that h declares, or nil. Each node may have a
// volume of the name: then it is the one that fits best, and of those the oldest.
func (h Host) Among(stubs []*api.HostVolumeStub) *api.HostVolumeStub {
	fits := []func(*api.HostVolumeStub) bool{
		func(s *api.HostVolumeStub) bool { return s.ID == h.ID },
		func(s *api.HostVolumeStub) bool { return s.Name == h.Name && s.NodeID == h.NodeID },
		func(s *api.HostVolumeStub) bool { return s.Name == h.Name && s.NodePool == h.NodePool },
		func(s *api.HostVolumeStub) bool { return s.Name == h.Name },
	}
	byAge := slices.SortedFunc(slices.Values(stubs), func(a, b *api.HostVolumeStub) int { return cmp.Compare(a.CreateIndex, b.CreateIndex) })
	for _, fit := range fits {
		if i := slices.IndexFunc(byAge, fit); i >= 0 {
			return byAge[i]
		}
	}
	return nil
}

// Portable returns a live volume as a file declares it for any cluster. A node's ID does not
// outlast the node, so only a registered volume keeps it.
func (h Host) Portable() Host {
	v := *h.HostVolume
	if !h.Registered() {
		v.NodeID = ""
	}
	return Host{&v}
}

// New returns the volume as it is first written. Nomad chooses the ID.
func (h Host) New() Host {
	v := *h.HostVolume
	v.ID = ""
	return Host{&v}
}

// Over returns the volume as it is written over live: what the file leaves open is as Nomad chose it.
func (h Host) Over(live Host) Host {
	v := *h.HostVolume
	v.ID, v.NodeID = live.ID, cmp.Or(v.NodeID, live.NodeID)
	if v.NodePool == "" || v.NodePool == api.NodePoolAll {
		v.NodePool = live.NodePool
	}
	if !h.Registered() {
		v.PluginID = cmp.Or(v.PluginID, live.PluginID, defaultPlugin)
	}
	return Host{&v}
}

func compareHost(want, live Host) comparison {
	stored := *live.HostVolume
	if want.Registered() {
		// A file may pin the path that a plugin chose.
		stored.CreateIndex = 0
	}
	c := comparison{changes: object.Changes(Host{&stored}.Describe().Fields(), want.Over(live).Describe().Fields())}
	c.fixed = c.changed("name", "plugin_id", "node_pool", "node_id", "constraint")
	if c.shrinks(want.RequestedCapacityMaxBytes, live.CapacityBytes) {
		c.fixed = append(c.fixed, "capacity_max")
	}
	if len(live.Allocations) > 0 {
		c.busy = c.changed("host_path", "capacity", "capacity_min", "capacity_max", "capability", "parameters")
	}
	return c
}
