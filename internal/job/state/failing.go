package state

// Failing says what is wrong with a job that lacks no allocation, or returns "".
func (s *State) Failing() string {
	for _, a := range s.With(Ready) {
		if len(a.Checks.Failing) > 0 {
			return a.CheckTrouble()
		}
	}
	return ""
}
