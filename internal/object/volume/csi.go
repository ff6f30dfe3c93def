package volume

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/object"
	"github.com/jobctl/jobctl/internal/object/document"
	"github.com/jobctl/jobctl/internal/text/redact"
	"github.com/jobctl/jobctl/internal/text/words"
)

// CSI is a volume of a CSI plugin. Nomad never returns its secrets or its mount flags.
type CSI struct{ *api.CSIVolume }

// Kind implements object.Body.
func (CSI) Kind() object.Kind { return object.Volume }

// Registered implements Body, for a declared volume. Nomad does not keep how a live one came to be.
func (c CSI) Registered() bool { return c.ExternalID != "" }

// DeleteCommand implements Body. It leaves the data with the storage provider.
func (c CSI) DeleteCommand() string {
	return fmt.Sprintf("nomad volume deregister -namespace %s %s", words.ShellWord(c.Namespace), words.ShellWord(c.ID))
}

// LiveCSI wraps what Nomad has.
func LiveCSI(v *api.CSIVolume) *object.Live {
	return &object.Live{Key: key(v.Namespace, v.ID), Index: v.ModifyIndex, Created: v.CreateIndex, Body: CSI{v}}
}

func readCSI(b *document.Block, o *object.Object) {
	v := &api.CSIVolume{
		Namespace:            o.Namespace,
		ID:                   b.Required("id"),
		Name:                 b.String("name"),
		PluginID:             b.Required("plugin_id"),
		ExternalID:           b.String("external_id"),
		CloneID:              b.String("clone_id"),
		SnapshotID:           b.String("snapshot_id"),
		RequestedCapacityMin: b.Bytes("capacity_min"),
		RequestedCapacityMax: b.Bytes("capacity_max"),
		Secrets:              b.Map("secrets"),
		Parameters:           b.Map("parameters"),
		Context:              b.Map("context"),
	}
	for _, c := range readCapabilities(b, "single-node-writer", "single-node-reader-only", "multi-node-reader-only", "multi-node-single-writer", "multi-node-multi-writer") {
		v.RequestedCapabilities = append(v.RequestedCapabilities, &api.CSIVolumeCapability{
			AccessMode: api.CSIVolumeAccessMode(c.access), AttachmentMode: api.CSIVolumeAttachmentMode(c.attachment),
		})
	}
	if mount := b.Block("mount_options"); mount != nil {
		v.MountOptions = &api.CSIMountOptions{FSType: mount.String("fs_type"), MountFlags: mount.Strings("mount_flags")}
	}
	if request := b.Block("topology_request"); request != nil {
		v.RequestedTopologies = &api.CSITopologyRequest{Required: readTopologies(request.Block("required")), Preferred: readTopologies(request.Block("preferred"))}
	}
	switch {
	case len(v.RequestedCapabilities) == 0:
		b.Failf("access_mode", "a CSI volume needs a capability block, with access_mode and attachment_mode")
	case v.CloneID != "" && v.SnapshotID != "":
		b.Failf("clone_id", "a volume starts from clone_id or from snapshot_id; remove one")
	case v.RequestedCapacityMax != 0 && v.RequestedCapacityMax < v.RequestedCapacityMin:
		b.Failf("capacity_max", "capacity_max is less than capacity_min")
	}
	body := CSI{v}
	if !body.Registered() && v.Context != nil {
		v.Context = nil
		o.Warnings = append(o.Warnings, object.Errorf(b.Line("context"), "context has no effect without external_id: the plugin sets that of a volume which it creates"))
	}
	o.Name, o.Plugin, o.Body = v.ID, v.PluginID, body
	o.Hash = object.Digest(fmt.Appendf(nil, "%s %q %q", body.Describe().Hash(), slices.Sorted(maps.Keys(v.Secrets)), body.maskedFlags()))
}

func readTopologies(b *document.Block) (all []*api.CSITopology) {
	if b == nil {
		return nil
	}
	for _, topology := range b.Blocks("topology") {
		if segments := topology.Map("segments"); segments != nil {
			all = append(all, &api.CSITopology{Segments: segments})
		}
	}
	return all
}

// MountFlags returns the flags. Those of a live volume are one placeholder, if it has any.
func (c CSI) MountFlags() []string {
	if c.MountOptions == nil {
		return nil
	}
	return c.MountOptions.MountFlags
}

// flags returns each mount flag, of which one string may hold several.
func (c CSI) flags() []string { return strings.Split(strings.Join(c.MountFlags(), ","), ",") }

// secretOf returns the value of a flag such as password=x, or "".
func secretOf(flag string) string {
	name, value, _ := strings.Cut(flag, "=")
	if name == "pass" || redact.New(nil).Secret(name) {
		return value
	}
	return ""
}

func (c CSI) maskedFlags() []string {
	flags := c.flags()
	for i, flag := range flags {
		flags[i] = strings.TrimSuffix(flag, secretOf(flag))
	}
	return flags
}

// HoldsSecrets reports whether an object is a CSI volume with secrets, which its Hash leaves out.
func HoldsSecrets(o *object.Object) bool {
	c, ok := o.Body.(CSI)
	return ok && (len(c.Secrets) > 0 || !slices.Equal(c.flags(), c.maskedFlags()))
}

// SecretDigest stands for all of a CSI volume. Its secrets can be guessed from it.
func SecretDigest(o *object.Object) string {
	c := o.Body.(CSI)
	return object.Digest(fmt.Appendf(nil, "%s %q %q", c.Describe().Hash(), c.Secrets, c.MountFlags()))
}

// Same reports whether two files declare the same CSI volume, with the same secrets.
func Same(a, b *object.Object) bool {
	_, isCSI := a.Body.(CSI)
	_, alsoCSI := b.Body.(CSI)
	return isCSI && alsoCSI && SecretDigest(a) == SecretDigest(b)
}

// CheckWritable fails for a file that still has the placeholder of an import.
func (c CSI) CheckWritable() error {
	if slices.Contains(c.MountFlags(), object.Hidden) {
		return fmt.Errorf("mount_flags holds %q, since Nomad does not return them; write the volume's real flags there", object.Hidden)
	}
	return nil
}

// Mask hides the volume's secrets in a text, such as an error in which a plugin quotes its request.
func (c CSI) Mask(text string) string {
	secrets := slices.Collect(maps.Values(c.Secrets))
	for _, flag := range c.flags() {
		secrets = append(secrets, secretOf(flag))
	}
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, secret := range secrets {
		// Nomad's errors come with their white space folded.
		if folded := strings.Join(strings.Fields(secret), " "); folded != "" {
			pairs = append(pairs, folded, object.Hidden)
		}
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// Describe implements Body.
func (c CSI) Describe() *document.Writer {
	w := &document.Writer{}
	w.String("type", "csi")
	w.String("id", c.ID)
	w.String("name", c.Name)
	w.String("namespace", c.Namespace)
	w.String("plugin_id", c.PluginID)
	w.String("external_id", c.ExternalID)
	w.String("clone_id", c.CloneID)
	w.String("snapshot_id", c.SnapshotID)
	w.Bytes("capacity_min", c.RequestedCapacityMin)
	w.Bytes("capacity_max", c.RequestedCapacityMax)
	var all []capability
	for _, can := range c.RequestedCapabilities {
		all = append(all, capability{string(can.AccessMode), string(can.AttachmentMode)})
	}
	describeCapabilities(w, all)
	if mount := c.MountOptions; mount != nil {
		w.Block("mount_options", func() {
			w.String("fs_type", mount.FSType)
			if len(mount.MountFlags) > 0 {
				w.Strings("mount_flags", []string{object.Hidden})
			}
		})
	}
	if request := c.RequestedTopologies; request != nil {
		w.Block("topology_request", func() {
			describeTopologies(w, "required", request.Required)
			describeTopologies(w, "preferred", request.Preferred)
		})
	}
	w.Map("parameters", c.Parameters)
	w.Map("context", c.Context)
	return w
}

func describeTopologies(w *document.Writer, name string, all []*api.CSITopology) {
	if len(all) == 0 {
		return
	}
	w.Block(name, func() {
		for _, topology := range all {
			w.Block("topology", func() { w.Map("segments", topology.Segments) })
		}
	})
}

// over returns the volume as Nomad merges it into live, which keeps much of what is left out.
func (c CSI) over(live CSI) CSI {
	v := *c.CSIVolume
	v.Name, v.ExternalID = cmp.Or(v.Name, live.Name), cmp.Or(v.ExternalID, live.ExternalID)
	v.CloneID, v.SnapshotID = cmp.Or(v.CloneID, live.CloneID), cmp.Or(v.SnapshotID, live.SnapshotID)
	if v.RequestedCapacityMin == 0 && v.RequestedCapacityMax == 0 {
		v.RequestedCapacityMin, v.RequestedCapacityMax = live.RequestedCapacityMin, live.RequestedCapacityMax
	}
	if len(v.Parameters) == 0 {
		v.Parameters = live.Parameters
	}
	if len(v.Context) == 0 {
		v.Context = live.Context
	}
	return CSI{&v}
}

func compareCSI(want, live CSI) comparison {
	c := comparison{changes: object.Changes(live.Describe().Fields(), want.over(live).Describe().Fields())}
	c.unknown = len(want.Secrets) > 0 || len(want.MountFlags()) > 0
	c.fixed = c.changed("name", "plugin_id", "external_id", "clone_id", "snapshot_id", "topology_request", "parameters")
	if c.shrinks(want.RequestedCapacityMax, live.Capacity) {
		c.fixed = append(c.fixed, "capacity_max")
	}
	if len(live.ReadAllocs)+len(live.WriteAllocs) > 0 {
		c.busy = c.changed("mount_options")
	}
	return c
}
