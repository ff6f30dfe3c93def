// Package namespace reads, compares and writes the files of `nomad namespace apply`.
package namespace

import (
	"slices"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/object"
	"github.com/jobctl/jobctl/internal/object/document"
	"github.com/jobctl/jobctl/internal/text/pattern"
)

// Body is a namespace's fields.
type Body struct{ *api.Namespace }

// Kind implements object.Body.
func (Body) Kind() object.Kind { return object.Namespace }

// Releases has the fields that came after Nomad 1.6.
var Releases = object.Releases{
	"vault":                               "1.7.0",
	"consul":                              "1.7.0",
	"capabilities.enabled_network_modes":  "1.8.4",
	"capabilities.disabled_network_modes": "1.8.4",
	"required_extra_claims":               "2.0.3",
	"optional_extra_claims":               "2.0.3",
}

var validName = pattern.Lazy(`^[a-zA-Z0-9-]{1,128}$`)

// A choice is which node pools, Vault clusters or Consul clusters a namespace's jobs may use.
type choice struct {
	Default         string
	Allowed, Denied []string
}

// Parse is the object.Parser of namespaces.
func Parse(f object.File) (*object.Object, error) {
	b, err := document.Parse(f.Data)
	if err != nil {
		return nil, err
	}
	ns := &api.Namespace{
		Name:                  b.String("name"),
		Description:           b.String("description"),
		Quota:                 b.String("quota"),
		Capabilities:          readCapabilities(b.Block("capabilities")),
		NodePoolConfiguration: (*api.NamespaceNodePoolConfiguration)(readChoice(b.Block("node_pool_config", "node_pool_configuration"))),
		VaultConfiguration:    (*api.NamespaceVaultConfiguration)(readChoice(b.Block("vault", "vault_configuration"))),
		ConsulConfiguration:   (*api.NamespaceConsulConfiguration)(readChoice(b.Block("consul", "consul_configuration"))),
		Meta:                  b.Map("meta"),
		RequiredExtraClaims:   b.Map("required_extra_claims"),
		OptionalExtraClaims:   b.Map("optional_extra_claims"),
	}
	b.Ignore("create_index", "modify_index", "hash")
	if !validName().MatchString(ns.Name) {
		b.Failf("name", `a namespace needs a name of up to 128 letters, digits and dashes, as in name = "shop"`)
	}
	if len(ns.Description) > object.MaxDescription {
		b.Failf("description", "description is longer than Nomad's limit of %d bytes", object.MaxDescription)
	}
	warnings, err := b.Finish()
	if err != nil {
		return nil, err
	}
	body := Body{ns}
	o := &object.Object{Key: key(ns.Name), Hash: body.Describe().Hash(), Warnings: warnings, Body: body}
	if pools := ns.NodePoolConfiguration; pools != nil && pools.Default != "" {
		o.Needs = []object.Key{{Kind: object.NodePool, Name: pools.Default}}
	}
	return o, nil
}

func key(name string) object.Key { return object.Key{Kind: object.Namespace, Name: name} }

func readCapabilities(b *document.Block) *api.NamespaceCapabilities {
	if b == nil {
		return nil
	}
	return &api.NamespaceCapabilities{
		EnabledTaskDrivers:   b.Strings("enabled_task_drivers"),
		DisabledTaskDrivers:  b.Strings("disabled_task_drivers"),
		EnabledNetworkModes:  b.Strings("enabled_network_modes"),
		DisabledNetworkModes: b.Strings("disabled_network_modes"),
	}
}

func readChoice(b *document.Block) *choice {
	if b == nil {
		return nil
	}
	return &choice{b.String("default"), b.Strings("allowed"), b.Strings("denied")}
}

// Live wraps what Nomad has.
func Live(ns *api.Namespace) *object.Live {
	return &object.Live{Key: key(ns.Name), Index: ns.ModifyIndex, Created: ns.CreateIndex, Body: Body{ns}}
}

// Describe returns the namespace without a server's defaults.
func (b Body) Describe() *document.Writer {
	w := &document.Writer{}
	w.String("name", b.Name)
	w.String("description", b.Description)
	w.String("quota", b.Quota)
	if c := b.Capabilities; c != nil {
		w.Block("capabilities", func() {
			w.Strings("enabled_task_drivers", sorted(c.EnabledTaskDrivers))
			w.Strings("disabled_task_drivers", sorted(c.DisabledTaskDrivers))
			w.Strings("enabled_network_modes", sorted(c.EnabledNetworkModes))
			w.Strings("disabled_network_modes", sorted(c.DisabledNetworkModes))
		})
	}
	(*choice)(b.NodePoolConfiguration).describe(w, "node_pool_config")
	(*choice)(b.VaultConfiguration).describe(w, "vault")
	(*choice)(b.ConsulConfiguration).describe(w, "consul")
	w.Map("meta", b.Meta)
	w.Map("required_extra_claims", b.RequiredExtraClaims)
	w.Map("optional_extra_claims", b.OptionalExtraClaims)
	return w
}

// sorted returns a set in one order, and nil for an empty one.
func sorted(set []string) []string { return slices.Sorted(slices.Values(set)) }

func (c *choice) describe(w *document.Writer, name string) {
	if c == nil {
		return
	}
	w.Block(name, func() {
		if c.Default != "default" {
			w.String("default", c.Default)
		}
		// An empty list allows nothing, and no list allows all.
		if !slices.Equal(c.Allowed, []string{"*"}) {
			w.Strings("allowed", c.Allowed)
		}
		w.Strings("denied", sorted(c.Denied))
	})
}
