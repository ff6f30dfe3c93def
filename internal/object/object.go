package object

import (
	"crypto/sha256"
	"fmt"
)

// An Object is one object as Git declares it. It does not change once it is loaded.
type Object struct {
	Key
	// File is the path in the repository. The loader sets it.
	File string
	// Hash stands for all that the file declares. It is stored in the ledger and in saved
	// plans, so no secret may be guessable from it. It is "" if there is no such hash; the
	// object is then read and compared in every run.
	Hash string
	// Incomparable says that the recorded Hash may differ although the file does not.
	Incomparable bool
	// CallersNamespace says that the file names no namespace, so it got File.Namespace.
	CallersNamespace bool

	// Needs names what has to exist first, apart from the object's own namespace. Those that
	// the project does not declare are ignored.
	Needs []Key
	// Plugin is the ID of the CSI plugin that has to run first, or "".
	Plugin string
	// Workload is what a policy is bound to. That job needs the policy.
	Workload Workload

	// Warnings are shown with the file's name.
	Warnings []*Error
	Body     Body
}

// A Body is what is particular to a kind: the fields that a file declares, or that Nomad has.
// Only the kind's own code looks inside.
type Body interface{ Kind() Kind }

// A Workload is a job, or a group or task of it.
type Workload struct{ Namespace, Job, Group, Task string }

// A Live object is one that Nomad has.
type Live struct {
	Key
	// Index is its ModifyIndex, and Created its CreateIndex.
	Index, Created uint64
	// Body is nil if this is an entry of a list that does not hold all of the object.
	Body Body
}

// Digest returns a Hash for data that holds no guessable secret.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return fmt.Sprintf("%x", sum[:16])
}
