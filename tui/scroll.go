package tui

// A selection picks one of some rows, and scrolls to keep it in sight.
type selection struct{ at, top, page int }

// move handles a key, and reports whether it was one that moves.
func (c *selection) move(key string, rows int) bool {
	steps, ok := stride(key, c.page, rows)
	c.at = max(0, min(c.at+steps, rows-1))
	return ok
}

// window returns the range of rows that shows in height lines.
func (c *selection) window(rows, height int) (from, to int) {
	c.page = max(1, height)
	c.at = max(0, min(c.at, rows-1))
	c.top = max(0, min(c.top, c.at, rows-c.page), c.at-c.page+1)
	return c.top, min(rows, c.top+c.page)
}

// A scroller shows part of a text.
type scroller struct{ top, page, rows int }

func (s *scroller) move(key string) bool {
	steps, ok := stride(key, s.page, s.rows)
	s.top += steps
	return ok
}

func (s *scroller) window(lines []string, height int) []string {
	s.page, s.rows = max(1, height), len(lines)
	s.top = max(0, min(s.top, s.rows-s.page))
	return lines[s.top:min(s.rows, s.top+s.page)]
}

// stride says how many rows down a key moves.
func stride(key string, page, rows int) (int, bool) {
	switch key {
	case "up", "k":
		return -1, true
	case "down", "j":
		return 1, true
	case "pgup", "ctrl+b":
		return -page, true
	case "pgdown", "ctrl+f":
		return page, true
	case "home", "g":
		return -rows, true
	case "end", "G":
		return rows, true
	}
	return 0, false
}
