// Package policy holds the rules for a whole project: what succeeded, the order of jobs,
// pruning and back-off. It makes no request and reads no clock. apply, sync, the reports
// and the monitor all ask it.
package policy
