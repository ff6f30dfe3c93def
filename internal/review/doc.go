// Package review remembers what a plan showed, in memory while apply asks or in a file
// between two commands, and tells how a later plan differs from it.
package review
