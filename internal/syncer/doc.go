// Package syncer is the daemon behind `jobctl sync`. It follows a Git ref, watches
// the cluster, and runs the engine on each job that needs it. It decides when a
// job is run; what happens to the job is the engine's business, and the rules for
// back-off, alerts and pruning are those of package policy.
//
// Instances do not elect a leader. The engine's leases make it safe for all of
// them to act, so any of them can take a webhook and none has to take over.
package syncer
