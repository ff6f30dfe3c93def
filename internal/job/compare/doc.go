// Package compare compares a spec with the job that Nomad stores, without asking Nomad.
//
// A server does not store what it is sent: it fills in defaults, pushes
// job-level blocks down into groups, and injects constraints, identities, ports
// and tasks. Both sides are therefore brought to one normal form, with every
// default filled in and every injection taken out, and compared there.
package compare
