package logs

import (
	"context"
	"errors"
	"slices"

	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/text/redact"
)

// markLines is how many lines mark the place that a cursor has reached.
const markLines = 20

var errGap = errors.New("lines may be missing, since the log has moved on too far while it was out of reach")

// A cursor follows one log over any number of connections. It finds its place again by
// the lines before it, since offsets shift when Nomad rotates a log.
type cursor struct {
	client   *nomad.Client
	scope    job.Scope
	log      nomad.Log
	redactor *redact.Redactor
	// last is how many earlier lines the first connection passes on.
	last  int
	lines func([]string)
	gap   func()

	opened bool
	mark   []string
}

// follow passes on the lines after the cursor, until the connection or ctx ends.
func (c *cursor) follow(ctx context.Context) error {
	log, before, cut, err := c.locate(ctx)
	if err != nil {
		return err
	}
	c.opened, c.mark = true, markOf(before)
	skip := len(before)
	return follow(ctx, c.client, c.scope, log, cut, c.redactor, func(arrived []string) {
		skipped := min(skip, len(arrived))
		skip -= skipped
		if fresh := arrived[skipped:]; len(fresh) > 0 {
			c.mark = markOf(append(c.mark, fresh...))
			c.lines(fresh)
		}
	})
}

// locate returns a tail of the log, and those of its lines that lie before the cursor.
func (c *cursor) locate(ctx context.Context) (log nomad.Log, before []string, cut bool, err error) {
	if !c.opened {
		log, lines, cut, err := readLines(ctx, c.client, c.scope, c.log, c.last, c.redactor)
		return log, lines[:max(0, len(lines)-c.last)], cut, err
	}
	for _, n := range []int{markLines, MostLines} {
		var lines []string
		if log, lines, cut, err = readLines(ctx, c.client, c.scope, c.log, n, c.redactor); err != nil {
			return log, nil, cut, err
		}
		if end, found := endOfMark(lines, c.mark, cut); found {
			return log, lines[:end], cut, nil
		}
	}
	c.gap()
	return log, nil, cut, nil
}

func markOf(lines []string) []string {
	return slices.Clone(lines[max(0, len(lines)-markLines):])
}

// endOfMark returns how many of the lines have been seen. With cut, they start after the log does.
func endOfMark(lines, mark []string, cut bool) (end int, found bool) {
	// The connection may have broken within the mark's last line.
	for _, seen := range [][]string{mark, mark[:max(0, len(mark)-1)]} {
		// A short mark is all that the log had.
		if len(mark) < markLines && !cut && len(seen) <= len(lines) && slices.Equal(lines[:len(seen)], seen) {
			return len(seen), true
		}
		for end = len(lines); end >= len(seen) && len(seen) > 0; end-- {
			if slices.Equal(lines[end-len(seen):end], seen) {
				return end, true
			}
		}
	}
	return 0, false
}
