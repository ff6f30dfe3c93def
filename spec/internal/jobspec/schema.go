package jobspec

import (
	"reflect"
	"strings"
	"sync"

	"github.com/hashicorp/nomad/api"
)

// A schema is what the hcl tags of a struct allow in its block.
type schema struct {
	attrs, blocks map[string]*field
	required      []string
	label         []int // the field that takes the block's label, if any
}

type field struct {
	index []int
	// inner is the schema of a block's struct, and nil for a block that is a map.
	inner    *schema
	repeated bool
}

func (f *field) labels() int {
	if f.inner != nil && f.inner.label != nil {
		return 1
	}
	return 0
}

// Tokens are the fields that a job had up to Nomad 1.9 for its submitter's tokens.
type Tokens struct {
	ConsulToken *string `hcl:"consul_token,optional"`
	VaultToken  *string `hcl:"vault_token,optional"`
}

// Written reports whether the jobspec has either field, be it empty.
func (t Tokens) Written() bool { return t != Tokens{} }

// The blocks below differ from the structs of the API. An outer field hides the
// embedded one with the same name in HCL.

type jobBlock struct {
	api.Job
	Tokens
	Meta    map[string]string `hcl:"meta,either"`
	Groups  []*groupBlock     `hcl:"group,block"`
	Tasks   []*taskBlock      `hcl:"task,block"`
	Vault   *api.Vault        `hcl:"vault,block"`
	Secrets []*api.Secret     `hcl:"secret,block"`
}

type groupBlock struct {
	api.TaskGroup
	Meta    map[string]string `hcl:"meta,either"`
	Tasks   []*taskBlock      `hcl:"task,block"`
	Vaults  []*groupVault     `hcl:"vault,block"`
	Secrets []*groupSecret    `hcl:"secret,block"`
}

// Nomad ignores mistakes in these two.
type (
	groupVault  struct{ api.Vault }
	groupSecret struct{ api.Secret }
)

type taskBlock struct {
	api.Task
	Meta    map[string]string `hcl:"meta,either"`
	Env     map[string]string `hcl:"env,either"`
	Scaling []*taskScaling    `hcl:"scaling,block"`
}

type taskScaling struct {
	api.ScalingPolicy
	Resource string `hcl:",label"`
}

var jobSchema = sync.OnceValue(func() *schema {
	return schemaOf(reflect.TypeFor[jobBlock](), map[reflect.Type]*schema{})
})

func schemaOf(t reflect.Type, known map[reflect.Type]*schema) *schema {
	if s := known[t]; s != nil {
		return s
	}
	s := &schema{attrs: map[string]*field{}, blocks: map[string]*field{}}
	known[t] = s
	// Embedded structs come first, so the outer fields overwrite theirs.
	for _, sf := range reflect.VisibleFields(t) {
		tag, ok := sf.Tag.Lookup("hcl")
		if !ok {
			continue
		}
		f := &field{index: sf.Index}
		switch name, kind, _ := strings.Cut(tag, ","); kind {
		case "label":
			s.label = sf.Index
		case "either":
			s.attrs[name], s.blocks[name] = f, f
		case "block":
			if inner := structIn(sf.Type); inner != nil {
				f.inner, f.repeated = schemaOf(inner, known), sf.Type.Kind() != reflect.Pointer
			}
			s.blocks[name] = f
		default:
			s.attrs[name] = f
			if kind == "" && sf.Type.Kind() != reflect.Pointer {
				s.required = append(s.required, name)
			}
		}
	}
	return s
}

// structIn returns the struct that t points to or holds, or nil.
func structIn(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice || t.Kind() == reflect.Map {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return nil
	}
	return t
}
