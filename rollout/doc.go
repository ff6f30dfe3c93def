// Package rollout carries out plans and steers jobs. Each job gets one loop that
// observes the cluster, decides on one step and acts; applying, forcing and
// steering only set different goals for it.
//
// All that a loop needs is in the cluster, so cancelling its context is safe at
// any moment: leases are released, the rollout is left to Nomad, and the same
// call picks it up.
package rollout
