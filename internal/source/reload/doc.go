// Package reload keeps a project current for a command that stays open while
// files are edited and commits are made.
package reload
