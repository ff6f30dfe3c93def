package compare

import (
	"reflect"
	"strings"
	"sync"

	"github.com/hashicorp/nomad/api"
)

// A field is one attribute or block of an api type. The maps below name one as Type.Field.
type field struct {
	index int
	name  string // in a jobspec
	// Unset and zero mean different things.
	strict bool
	// The order of these blocks means something.
	ordered bool
}

// A blockType says how to read one api type.
type blockType struct {
	fields []field
	label  int // the index of the field that tells one block from its siblings, or -1
}

var (
	// Fields that a job has though no jobspec sets them.
	untagged = map[string]string{"Job.Stop": "stop", "Job.Payload": "payload", "PeriodicConfig.SpecType": "spec_type"}

	// Attributes that serve as the label of a block that has none.
	labels = set(`Constraint.LTarget Affinity.LTarget Spread.Attribute Service.Name ServiceCheck.Name Template.DestPath
		VolumeMount.Destination WorkloadIdentity.Name ConsulUpstream.DestinationName ConsulIngressService.Name
		ConsulIngressListener.Port ConsulLinkedService.Name ConsulExposePath.Path JobUILink.Label`)

	strict = set(`Template.Uid Template.Gid WaitConfig.Min WaitConfig.Max DisconnectStrategy.StopOnClientAfter
		TaskGroup.MaxClientDisconnect TaskGroup.StopAfterClientDisconnect ScalingPolicy.Max
		ConsulIngressService.MaxConnections ConsulIngressService.MaxPendingRequests ConsulIngressService.MaxConcurrentRequests`)

	unordered = set(`Constraint Affinity Spread SpreadTarget TaskGroup Task Port Service ServiceCheck WorkloadIdentity Action`)
)

// schema covers every type within a job.
var schema = sync.OnceValue(func() map[reflect.Type]*blockType {
	types := map[reflect.Type]*blockType{}
	describe(reflect.TypeFor[api.Job](), types)
	return types
})

func describe(t reflect.Type, types map[reflect.Type]*blockType) {
	if t.Kind() != reflect.Struct || types[t] != nil {
		return
	}
	b := &blockType{label: -1}
	types[t] = b
	for f := range t.Fields() {
		id := t.Name() + "." + f.Name
		name, kind, _ := strings.Cut(f.Tag.Get("hcl"), ",")
		if name == "" {
			name = untagged[id]
		}
		switch {
		case kind == "label" || labels[id]:
			b.label = f.Index[0]
		case name != "" && kind != "unusedKeys":
			inner := innermost(f.Type)
			b.fields = append(b.fields, field{index: f.Index[0], name: name, strict: strict[id], ordered: !unordered[inner.Name()]})
			describe(inner, types)
		}
	}
}

func innermost(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice || t.Kind() == reflect.Map {
		t = t.Elem()
	}
	return t
}

func set(list string) map[string]bool {
	out := map[string]bool{}
	for word := range strings.FieldsSeq(list) {
		out[word] = true
	}
	return out
}
