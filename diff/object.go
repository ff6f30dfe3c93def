package diff

import (
	"github.com/jobctl/jobctl/internal/hidden"
	"github.com/jobctl/jobctl/internal/object"
)

// An ObjectKind is what an object is.
type ObjectKind = object.Kind

// The kinds of object. Later releases may add more.
const (
	NamespaceObject = object.Namespace
	NodePoolObject  = object.NodePool
	PolicyObject    = object.Policy
	VariableObject  = object.Variable
	VolumeObject    = object.Volume
)

// An ObjectKey names an object by its Kind and the strings Namespace and Name. Only a
// Variable and a volume have a namespace.
type ObjectKey object.Key

// String returns "policy api" or "Variable db/password in shop".
func (k ObjectKey) String() string { return object.Key(k).String() }

// An Object is a plan's entry for something that the manage block lists, or did.
type Object struct {
	ObjectKey
	File string `json:"file"`

	// Action is never Heal.
	Action Action `json:"action"`
	Reason string `json:"reason"`
	Sync   Sync   `json:"sync"`
	// Frozen describes the freeze, if that is why Action is Hold.
	Frozen string `json:"frozen,omitempty"`
	// Failed says that the object cannot be applied, and that the plan's Errors say why.
	Failed bool `json:"failed,omitempty"`
	// Waits names the jobs that have to run first.
	Waits    []string `json:"waits,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	// Changes never hold a Variable's values.
	Changes []Change `json:"changes,omitempty"`
	// NeededBy are the plan's jobs that are submitted only after the object.
	NeededBy []Key `json:"needed_by,omitempty"`
	// Restarts are the project's jobs whose tasks restart when the Variable changes.
	Restarts []Key `json:"restarts,omitempty"`
	// Index is the ModifyIndex. It is 0 if Nomad has no such object, or the token may not see it.
	Index uint64 `json:"index"`

	// Settled says that applying has nothing to write, not even a record.
	Settled bool `json:"-"`
	planned
}

// planned gives package rollout the declared object.
type planned = hidden.Link[object.Planned]

// Pending reports whether the object needs anything: a change, or a person.
func (o *Object) Pending() bool { return o.Action != None }

// Writes reports whether applying creates or updates the object.
func (o *Object) Writes() bool { return o.Action == Create || o.Action == Update }
