// Package logs reads the output of tasks in whole lines, since half of one may hold
// a secret without the name that gives it away.
package logs

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/text/redact"
)

const (
	// logContext is how many earlier bytes are read again with new lines, since
	// a secret such as a private key spans many.
	logContext     = 8 << 10
	longestLogLine = 64 << 10
)

// Tail returns the whole lines in the last log.Tail bytes. The caller masks them.
func Tail(ctx context.Context, client *nomad.Client, scope job.Scope, log nomad.Log) (string, error) {
	text, cut, err := readTail(ctx, client, scope, log)
	if _, rest, found := strings.Cut(text, "\n"); cut && found {
		text = rest
	}
	return text, err
}

// readTail also reports whether the text starts after the log does, most likely within a line.
func readTail(ctx context.Context, client *nomad.Client, scope job.Scope, log nomad.Log) (text string, cut bool, err error) {
	body, err := client.OpenLog(ctx, scope, log)
	if err != nil {
		return "", false, err
	}
	defer body.Close()
	data, err := io.ReadAll(io.LimitReader(body, 2*int64(log.Tail)))
	// After a failure, what has come is still worth showing, but its start is unknown.
	return string(data), err != nil || len(data) >= log.Tail, nil
}

// Follow passes on the lines of Tail, and then new ones as they are written, with
// secrets masked. It returns when the log or ctx ends.
func Follow(ctx context.Context, client *nomad.Client, scope job.Scope, log nomad.Log, redactor *redact.Redactor, lines func([]string)) error {
	_, cut, err := readTail(ctx, client, scope, log)
	if err != nil {
		return err
	}
	return follow(ctx, client, scope, log, cut, redactor, lines)
}

// follow is Follow for a log whose Tail is known to be cut, or not.
func follow(ctx context.Context, client *nomad.Client, scope job.Scope, log nomad.Log, cut bool, redactor *redact.Redactor, lines func([]string)) error {
	log.Follow = true
	if !cut {
		log.Tail *= 32 // still from the start, should it grow meanwhile
	}
	body, err := client.OpenLog(ctx, scope, log)
	if err != nil {
		return err
	}
	defer body.Close()
	if err := maskLines(body, cut, redactor, lines); err != nil && ctx.Err() == nil {
		return fmt.Errorf("reading the task's %s: %w", log.Stream, err)
	}
	return context.Cause(ctx)
}

// maskLines passes on whole lines only. With cut, r starts within a line.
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
		cut = overlong
		if text == "" {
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
