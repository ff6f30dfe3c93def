// Package volume reads, compares and writes the files of `nomad volume create` and `nomad volume
// register`: dynamic host volumes and CSI volumes.
package volume

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/jobctl/jobctl/internal/object"
	"github.com/jobctl/jobctl/internal/object/document"
)

// A Body is a Host or a CSI volume.
type Body interface {
	object.Body
	// Describe returns the volume without secrets.
	Describe() *document.Writer
	// Registered reports whether the volume's storage exists apart from Nomad, and is not created.
	Registered() bool
	// DeleteCommand returns the nomad command that removes a live volume.
	DeleteCommand() string
}

// Parse is the object.Parser of volumes.
func Parse(f object.File) (*object.Object, error) {
	b, err := document.Parse(f.Data)
	if err != nil {
		return nil, err
	}
	namespace := b.String("namespace")
	o := &object.Object{CallersNamespace: namespace == ""}
	o.Kind, o.Namespace = object.Volume, cmp.Or(namespace, f.Namespace)
	switch strings.ToLower(b.String("type")) {
	case "host":
		readHost(b, o)
	case "csi":
		readCSI(b, o)
	default:
		b.Failf("type", `a volume needs type = "host" or type = "csi"`)
	}
	warnings, err := b.Finish()
	if err != nil {
		return nil, err
	}
	o.Warnings = append(o.Warnings, warnings...)
	return o, nil
}

func key(namespace, name string) object.Key {
	return object.Key{Kind: object.Volume, Namespace: namespace, Name: name}
}

// A capability is one way in which jobs may claim a volume.
type capability struct{ access, attachment string }

func readCapabilities(b *document.Block, accessModes ...string) (all []capability) {
	for _, c := range b.Blocks("capability") {
		all = append(all, capability{c.OneOf("access_mode", accessModes...), c.OneOf("attachment_mode", "file-system", "block-device")})
	}
	return all
}

func describeCapabilities(w *document.Writer, all []capability) {
	slices.SortFunc(all, func(a, b capability) int {
		return cmp.Or(cmp.Compare(a.access, b.access), cmp.Compare(a.attachment, b.attachment))
	})
	for _, c := range all {
		w.Block("capability", func() {
			w.String("access_mode", c.access)
			w.String("attachment_mode", c.attachment)
		})
	}
}

// Compare says what a write would change, or why none can. live may be nil.
func Compare(want *object.Object, live *object.Live) object.Difference {
	declared := want.Body.(Body)
	if live == nil {
		return object.Difference{Changes: object.Changes(nil, declared.Describe().Fields())}
	}
	var c comparison
	switch stored := live.Body.(type) {
	case Host:
		if host, ok := declared.(Host); ok {
			c = compareHost(host, stored)
		} else {
			c = otherType("host", "csi")
		}
	case CSI:
		if csi, ok := declared.(CSI); ok {
			c = compareCSI(csi, stored)
		} else {
			c = otherType("csi", "host")
		}
	}
	return object.Difference{Changes: c.changes, Unknown: c.unknown, Refusal: c.refusal(live.Body.(Body))}
}

// A comparison sorts the changes of a volume by what they take.
type comparison struct {
	changes []object.Change
	unknown bool
	// fixed names the changed settings that need a new volume, and busy those that
	// Nomad refuses for as long as allocations use the volume.
	fixed, busy []string
}

func otherType(live, want string) comparison {
	return comparison{changes: []object.Change{{Path: "type", Old: live, New: want}}, fixed: []string{"type"}}
}

// changed returns those of the settings that differ.
func (c comparison) changed(settings ...string) (found []string) {
	for _, setting := range settings {
		within := func(change object.Change) bool {
			return change.Path == setting || strings.HasPrefix(change.Path, setting+".")
		}
		if slices.ContainsFunc(c.changes, within) {
			found = append(found, setting)
		}
	}
	return found
}

// shrinks reports whether a new capacity_max is below the size that the volume has.
func (c comparison) shrinks(limit, size int64) bool {
	return len(c.changed("capacity_max")) > 0 && limit > 0 && limit < size
}

func (c comparison) refusal(live Body) string {
	switch {
	case slices.Equal(c.fixed, []string{"external_id"}):
		return fmt.Sprintf("the volume has another external_id. If `nomad volume create` made it, which ignores that setting, remove it from the file. "+
			"Otherwise this needs a new volume, and jobctl never replaces one: run `%s`, and apply again", live.DeleteCommand())
	case len(c.fixed) > 0:
		return fmt.Sprintf("this change of %s needs a new volume, and jobctl never replaces one. Undo the change; or save the data, run `%s`, and apply again",
			strings.Join(c.fixed, " and "), live.DeleteCommand())
	case len(c.busy) > 0:
		return fmt.Sprintf("Nomad does not change %s while allocations use the volume. Undo the change; or stop their jobs with `nomad job stop`, and apply again",
			strings.Join(c.busy, " and "))
	}
	return ""
}
