package decide

// pace takes over the submission of a system job whose pacing is strict.
func (p *pass) pace(candidate, string) (Step, bool) { return Step{}, false }

// resumePace goes on with a strictly paced rollout.
func (p *pass) resumePace() (Step, bool) { return Step{}, false }

// abortPace unwinds a strictly paced rollout.
func (p *pass) abortPace() Step { return finish(Errored, "strict pacing is not written yet") }
