// Package state says what one look at a job means: which specs run, what each
// allocation is doing, and how healthy the job is. It makes no request.
package state
