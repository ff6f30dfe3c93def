package record

// Pacing returns the step of a strictly paced rollout that leaves version from. How
// far it has come is in the live job, so the step only says which way it goes.
func Pacing(created, from uint64) Step { return Step{Kind: Pace, Created: created, From: from} }

// Unwinding reports whether a strictly paced rollout is returning to the old spec.
func (s Step) Unwinding() bool { return s.Kind == Pace && s.Back }
