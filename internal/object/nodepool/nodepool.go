// Package nodepool reads, compares and writes the files of `nomad node pool apply`.
package nodepool

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/object"
	"github.com/jobctl/jobctl/internal/object/document"
	"github.com/jobctl/jobctl/internal/text/pattern"
	"github.com/jobctl/jobctl/internal/text/words"
)

// Body is a node pool's fields.
type Body struct{ *api.NodePool }

// Kind implements object.Body.
func (Body) Kind() object.Kind { return object.NodePool }

// Releases has the fields that came after Nomad 1.6.
var Releases = object.Releases{"node_identity_ttl": "1.11.0"}

const defaultIdentityTTL = 24 * time.Hour

var validName = pattern.Lazy(`^[a-zA-Z0-9_-]{1,128}$`)

// escapeTemplates is needed since the CLI reads this one kind as HCL 2.
var escapeTemplates = strings.NewReplacer("${", "$${", "%{", "%%{")

// BuiltIn reports whether Nomad makes the pool itself, and lets nobody change it.
func BuiltIn(name string) bool { return name == api.NodePoolAll || name == api.NodePoolDefault }

// Parse is the object.Parser of node pools.
func Parse(f object.File) (*object.Object, error) {
	top, err := document.Parse(f.Data)
	if err != nil {
		return nil, err
	}
	top.AsHCL2()
	var pool *api.NodePool
	switch blocks := top.Labelled("node_pool"); {
	case len(blocks) == 1:
		pool = read(blocks[0], blocks[0].Key())
	case len(blocks) > 1:
		blocks[1].Failf("", "a file holds one node pool; move this one to a file of its own")
	case top.JSON():
		pool = read(top, top.Required("name"))
	default:
		top.Failf("", `the file has no block node_pool "NAME" { … }`)
	}
	warnings, err := top.Finish()
	if err != nil {
		return nil, err
	}
	body := Body{pool}
	return &object.Object{Key: key(pool.Name), Hash: body.Describe().Hash(), Warnings: warnings, Body: body}, nil
}

func key(name string) object.Key { return object.Key{Kind: object.NodePool, Name: name} }

func read(b *document.Block, name string) *api.NodePool {
	pool := &api.NodePool{Name: name, Description: b.String("description"), Meta: b.Map("meta"), NodeIdentityTTL: readTTL(b)}
	if scheduler := b.Block("scheduler_config", "scheduler_configuration"); scheduler != nil {
		pool.SchedulerConfiguration = readScheduler(scheduler)
	}
	b.Ignore("create_index", "modify_index", "hash")
	switch {
	case !validName().MatchString(name):
		b.Failf("name", "a node pool needs a name of up to 128 letters, digits, dashes and underscores")
	case BuiltIn(name):
		b.Failf("name", "the node pool %q is built into Nomad and cannot be changed; remove the file", name)
	case len(pool.Description) > object.MaxDescription:
		b.Failf("description", "description is longer than Nomad's limit of %d bytes", object.MaxDescription)
	}
	return pool
}

func readTTL(b *document.Block) time.Duration {
	text := b.String("node_identity_ttl")
	if text == "" {
		return 0
	}
	if nanoseconds, err := strconv.ParseInt(text, 10, 64); err == nil {
		return time.Duration(nanoseconds)
	}
	ttl, err := time.ParseDuration(text)
	if err != nil {
		b.Failf("node_identity_ttl", `node_identity_ttl must be a duration, such as "24h"`)
	}
	return ttl
}

func readScheduler(b *document.Block) *api.NodePoolSchedulerConfiguration {
	config := &api.NodePoolSchedulerConfiguration{}
	if b.String("scheduler_algorithm") != "" {
		config.SchedulerAlgorithm = api.SchedulerAlgorithm(b.OneOf("scheduler_algorithm", "binpack", "spread"))
	}
	const oversubscription = "memory_oversubscription_enabled"
	if b.Has(oversubscription) {
		enabled, err := strconv.ParseBool(b.String(oversubscription))
		if err != nil {
			b.Failf(oversubscription, "%s must be true or false", oversubscription)
		}
		config.MemoryOversubscriptionEnabled = &enabled
	}
	return config
}

// Live wraps what Nomad has.
func Live(pool *api.NodePool) *object.Live {
	return &object.Live{Key: key(pool.Name), Index: pool.ModifyIndex, Created: pool.CreateIndex, Body: Body{pool}}
}

// Describe returns the inside of the pool's block, without a server's defaults.
func (b Body) Describe() *document.Writer {
	w := &document.Writer{}
	w.String("description", b.Description)
	if b.NodeIdentityTTL != 0 && b.NodeIdentityTTL != defaultIdentityTTL {
		w.String("node_identity_ttl", words.Duration(b.NodeIdentityTTL))
	}
	w.Map("meta", b.Meta)
	if c := b.SchedulerConfiguration; c != nil {
		w.Block("scheduler_config", func() {
			w.String("scheduler_algorithm", string(c.SchedulerAlgorithm))
			w.Bool("memory_oversubscription_enabled", c.MemoryOversubscriptionEnabled)
		})
	}
	return w
}

// File returns the pool as a file.
func (b Body) File() []byte {
	inside := escapeTemplates.Replace(string(bytes.TrimSpace(b.Describe().Text())))
	return hclwrite.Format(fmt.Appendf(nil, "node_pool %q {\n%s\n}\n", b.Name, inside))
}
