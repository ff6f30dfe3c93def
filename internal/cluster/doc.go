// Package cluster is the one handle on a Nomad cluster, for planning and for applying. It
// observes jobs; package state says what an observation means.
package cluster
