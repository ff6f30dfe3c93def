// Package eval evaluates the expressions of a jobspec as Nomad does: with its
// functions, and with unknown references kept as text for the client to fill in.
// It bounds the work that one file can cause.
package eval
