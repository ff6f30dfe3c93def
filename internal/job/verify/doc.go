// Package verify judges a new version by its verify blocks: from the evidence that a run has
// gathered, and the progress in the ledger, to the next progress or a verdict.
package verify
