package record

import (
	"crypto/sha256"
	"fmt"
)

// An Origin is what a later run needs to prove that a commit removed the job, even if its
// clone lacks the commit in Seen. It holds no value of a variable.
type Origin struct {
	// Of is the Stamp of the record that the note was written for.
	Of string `json:"of"`
	// Parents holds the starts of the parents of that commit, and Branch its branch, if known.
	Parents string `json:"up,omitempty"`
	Branch  string `json:"on,omitempty"`
	// Remote is a digest of the first repository from which a run fetched that commit as a tip.
	Remote string `json:"from,omitempty"`
	// Uncommitted says that the job may have come from changes that the commit lacks.
	Uncommitted bool `json:"dirty,omitempty"`

	// Vars names the variables that the job's ID, namespace and region depend on.
	Vars string `json:"vars,omitempty"`
	// Values is a digest of what the caller gave to Vars, or "" if any of that may be secret.
	Values string `json:"sum,omitempty"`
	// VarFiles is the same with the name of each --var-file in place of what it gave, if any did.
	VarFiles string `json:"files,omitempty"`
	// CallersNamespace and CallersRegion say that nothing in Git named them.
	CallersNamespace bool `json:"ns,omitempty"`
	CallersRegion    bool `json:"rg,omitempty"`
	// Beside holds digests of the jobs that could be mistaken for this one, and stood beside it.
	Beside string `json:"beside,omitempty"`
}

// Stamp ties an Origin to the fields that the first release may rewrite without it.
func Stamp(owner Owner, file, commit string) string {
	return Digest(owner.Project, owner.Target, file, commit)
}

// Digest returns eight hex digits that stand for the parts.
func Digest(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return fmt.Sprintf("%x", sum[:4])
}

// Origin returns the note of the job's origin, unless there is none or it is out of date.
func (r Record) Origin() (Origin, bool) {
	if r.Notes.Origin.Of != Stamp(r.Owner, r.File, r.Seen.ID) {
		return Origin{}, false
	}
	return r.Notes.Origin, true
}
