// Package login trades a workload identity, or any JWT, for an ACL token. Nomad
// before 2.0.4 cannot plan with the identity itself.
package login
