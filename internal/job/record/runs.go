package record

// Runs is what was last seen of a periodic job's runs.
type Runs struct{}
