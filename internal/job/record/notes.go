package record

// Notes are what jobctl remembers about a job beyond its record. The first release keeps
// them and does not update them, so each has to say what it is about. A page that runs
// out of room drops them.
type Notes struct {
	Origin Origin `json:"origin,omitzero"`
	Heals  Heals  `json:"heals,omitzero"`
	Runs   Runs   `json:"runs,omitzero"`

	SuspensionEnd SuspensionEnd `json:"suspended,omitzero"`
	Steerings     Steerings     `json:"steered,omitempty"`

	Verification Verification `json:"verify,omitzero"`

	Creation Creation `json:"creating,omitzero"`
	// Pruning announces a prune, by the start of the commit in Seen.
	Pruning string `json:"pruning,omitempty"`
}
