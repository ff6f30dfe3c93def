// Package e2e tests the jobctl binary against real Nomad agents. It judges by
// exit codes, the cluster's state and live task processes, and little by wording.
package e2e
