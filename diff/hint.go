package diff

// hint completes the commands that a message suggests.
func (a *assessor) hint(message string) string { return a.goals.Hint(message) }

// addHints does so for all that a job says. The job may be nil.
func (a *assessor) addHints(j *Job) {
	if j == nil {
		return
	}
	j.Reason, j.Cause = a.hint(j.Reason), a.hint(j.Cause)
	for _, messages := range [][]string{j.Waits, j.Warnings} {
		for i, message := range messages {
			messages[i] = a.hint(message)
		}
	}
}
