package record

// Heals is how often a job had to be restored lately. It is stored so that the
// back-off holds across a restart, and between daemons.
type Heals struct {
	// Spec is the start of the hash of the spec that was restored.
	Spec  string `json:"spec"`
	Count int    `json:"n"`
	// Last is when the last try ended, as a Unix time in milliseconds.
	Last int64 `json:"last"`
	// Exhausted says that the last try did not work.
	Exhausted bool `json:"exhausted,omitempty"`
}
