// Package redact hides secrets in names and values, command lines and free text.
//
// It goes by what a secret is called or looks like, so it is a safety net and
// no substitute for Nomad Variables or Vault.
package redact
