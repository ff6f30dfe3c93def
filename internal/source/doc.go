// Package source is the one way to open a project, with its guards, and says what a
// project and its commit want of each job.
package source
