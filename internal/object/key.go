package object

import (
	"cmp"
	"slices"

	"github.com/jobctl/jobctl/internal/job"
)

// A Kind is what an object is. Its value is the name in JSON and in the ledger.
type Kind string

// The kinds.
const (
	Namespace Kind = "namespace"
	NodePool  Kind = "node_pool"
	Policy    Kind = "policy"
	Variable  Kind = "variable"
	Volume    Kind = "volume"
)

// Kinds lists every kind. An object needs only objects of a kind before its own.
var Kinds = []Kind{Namespace, NodePool, Policy, Variable, Volume}

// Namespaced reports whether objects of the kind live in a namespace.
func (k Kind) Namespaced() bool { return k == Variable || k == Volume }

// Prunable reports whether jobctl ever deletes objects of the kind.
func (k Kind) Prunable() bool { return k == Variable || k == Policy }

// Noun returns the kind as a sentence names it.
func (k Kind) Noun() string {
	switch k {
	case NodePool:
		return "node pool"
	case Variable:
		return "Variable"
	}
	return string(k)
}

// Setting returns the name of the kind's list in a manage block.
func (k Kind) Setting() string {
	if k == Policy {
		return "policies"
	}
	return string(k) + "s"
}

// A Key names an object in the region of a run. A Variable's name is its path, and a CSI
// volume's its ID. Namespace is "" unless the kind is Namespaced.
type Key struct {
	Kind      Kind   `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// String returns "policy api" or "Variable db/password in shop". It leaves the default namespace out.
func (k Key) String() string {
	if k.Namespace == "" || k.Namespace == "default" {
		return k.Kind.Noun() + " " + k.Name
	}
	return k.Kind.Noun() + " " + k.Name + " in " + k.Namespace
}

// Scope returns the object's namespace, or the default one for a cluster-wide object. Its
// record is kept there.
func (k Key) Scope(region string) job.Scope {
	return job.Scope{Region: region, Namespace: cmp.Or(k.Namespace, "default")}
}

// Compare sorts keys by the order of Kinds, and then by namespace and name.
func (k Key) Compare(other Key) int {
	return cmp.Or(
		cmp.Compare(slices.Index(Kinds, k.Kind), slices.Index(Kinds, other.Kind)),
		cmp.Compare(k.Namespace, other.Namespace),
		cmp.Compare(k.Name, other.Name),
	)
}
