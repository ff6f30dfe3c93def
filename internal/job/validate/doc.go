// Package validate finds the mistakes in a job that show without a cluster, and the
// Nomad Variables that the job needs.
//
// It refuses only what every supported release of Nomad refuses, however its servers
// are configured. A rule that one of them lacks is left to the server.
package validate
