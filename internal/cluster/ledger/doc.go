// Package ledger keeps jobctl's records and leases in Nomad Variables, under
// jobctl/ in each job's own namespace. docs/ledger.md describes the format.
package ledger

// Prefix is where every Variable of the ledger lives.
const Prefix = "jobctl/"

// format is the version of what this release writes, and the newest that it reads.
const format = 1
