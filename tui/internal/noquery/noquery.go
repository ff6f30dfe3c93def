// Package noquery has moved to internal/cli/noquery.
package noquery

// Restore does nothing.
func Restore() {}
