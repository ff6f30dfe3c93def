package compare

// Kind says what happened to a field.
type Kind string

// The kinds of change.
const (
	Added   Kind = "added"
	Removed Kind = "removed"
	Edited  Kind = "edited"
)

// A Change is one field that differs. Its text may hold control characters.
type Change struct {
	// Path reads like the jobspec: group[web].task[app].env.PORT.
	Path string `json:"path"`
	Kind Kind   `json:"kind"`
	Old  string `json:"old,omitempty"`
	New  string `json:"new,omitempty"`
	// Unified stands for Old and New when a value has several lines. It holds
	// the hunks of a unified diff, with no file header.
	Unified string `json:"unified,omitempty"`
	// Redacted says that a secret was masked, so both sides may read the same.
	Redacted bool `json:"redacted,omitempty"`
}
