// Package tui draws rollouts on a terminal: the full-screen monitor, and the
// inline progress of a run. It shows what package diff observes and asks package
// rollout to act; it decides nothing itself.
package tui
