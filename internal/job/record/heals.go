package record

// Heals is how often the job had to be restored lately, for the back-off.
type Heals struct{}
