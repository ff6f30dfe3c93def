package diff

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/text/redact"
)

// A Log names one output of one task.
type Log struct {
	Allocation, Task string
	// Stderr chooses it over stdout.
	Stderr bool
}

const (
	logTail = 32 << 10
	// logContext is how many earlier bytes are read again with new lines, since
	// a secret such as a private key spans many.
	logContext     = 8 << 10
	longestLogLine = 64 << 10
)

// FollowLog passes on the last lines of a log, and then new ones as they are
// written, with secrets masked. It returns when the log or ctx ends.
func (d *Detail) FollowLog(ctx context.Context, log Log, lines func([]string)) error {
	scope := job.Key(d.Job.Key).Scope()
	request := nomad.Log{Allocation: log.Allocation, Task: log.Task, Stream: nomad.Stdout, Tail: logTail}
	if log.Stderr {
		request.Stream = nomad.Stderr
	}
	long, err := d.longLog(ctx, scope, request)
	if err != nil {
		return err
	}
	request.Follow = true
	if !long {
		request.Tail *= 32 // still from the start, should it grow meanwhile
	}
	body, err := d.client.OpenLog(ctx, scope, request)
	if err != nil {
		return err
	}
	defer body.Close()
	if err := maskLines(body, long, d.redactor, lines); err != nil && ctx.Err() == nil {
		return fmt.Errorf("reading the task's %s: %w", request.Stream, err)
	}
	return context.Cause(ctx)
}

// longLog reports whether the tail starts after the log does, most likely within a line.
func (d *Detail) longLog(ctx context.Context, scope job.Scope, request nomad.Log) (bool, error) {
	body, err := d.client.OpenLog(ctx, scope, request)
	if err != nil {
		return false, err
	}
	defer body.Close()
	_, err = io.CopyN(io.Discard, body, int64(request.Tail))
	return !errors.Is(err, io.EOF), nil
}

// maskLines passes on whole lines only: half of one may hold a secret without
// the name that gives it away. With cut, r starts within a line.
func maskLines(r io.Reader, cut bool, redactor *redact.Redactor, lines func([]string)) error {
	in := bufio.NewScanner(r)
	in.Buffer(make([]byte, longestLogLine), 2*longestLogLine)
	in.Split(wholeLines)
	var earlier string
	for in.Scan() {
		text := in.Text()
		overlong := !strings.HasSuffix(text, "\n")
		if cut {
			_, text, _ = strings.Cut(text, "\n")
		}
		if cut = overlong; text == "" {
			continue
		}
		text = earlier + strings.TrimSuffix(text, "\n")
		masked := strings.Split(redactor.Text(text), "\n")[strings.Count(earlier, "\n"):]
		for i, line := range masked {
			masked[i] = strings.TrimSuffix(line, "\r")
		}
		lines(masked)
		earlier = text[max(0, len(text)-logContext):] + "\n"
	}
	return in.Err()
}

// wholeLines yields all the lines that have arrived, or the start of an overlong one.
func wholeLines(data []byte, atEOF bool) (int, []byte, error) {
	if end := bytes.LastIndexByte(data, '\n') + 1; end > 0 {
		return end, data[:end], nil
	}
	if len(data) >= longestLogLine || (atEOF && len(data) > 0) {
		return len(data), data, nil
	}
	return 0, nil, nil
}
