// Package diff compares the specs of a project with a live cluster and its ledger.
// It writes nothing. Results are data, with secrets already masked; their text
// may hold control characters.
package diff
