// Package importer turns a running job into files from which plan sees no change.
//
// It prefers the jobspec that was submitted, then generated HCL, then JSON, and
// takes the first that loads back to the running job.
package importer
