package tui

// hint completes the commands that a message suggests.
func (c *cluster) hint(message string) string {
	if c == nil || c.source.Current().Hint == nil {
		return message
	}
	return c.source.Current().Hint(message)
}
