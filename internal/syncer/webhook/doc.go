// Package webhook checks that a request comes from a Git host that knows the
// secret. It never interprets the payload: a valid request only says "fetch".
package webhook
