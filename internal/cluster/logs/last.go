package logs

import (
	"context"
	"strings"

	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/text/redact"
)

const firstRead, largestRead = 32 << 10, 8 << 20

// readLast reads ever more of a log, until it has n lines and the context that masking them
// needs. It returns the log with that Tail.
func readLast(ctx context.Context, client *nomad.Client, scope job.Scope, log nomad.Log, n int) (_ nomad.Log, text string, cut bool, err error) {
	for log.Tail = firstRead; ; log.Tail *= 4 {
		text, cut, err = readTail(ctx, client, scope, log)
		short := len(text) < log.Tail
		if err != nil || short || log.Tail >= largestRead || strings.Count(text[logContext:], "\n") > n {
			return log, text, cut, err
		}
	}
}

// readLines is readLast in whole lines, with secrets masked.
func readLines(ctx context.Context, client *nomad.Client, scope job.Scope, log nomad.Log, n int, redactor *redact.Redactor) (_ nomad.Log, all []string, cut bool, err error) {
	log, text, cut, err := readLast(ctx, client, scope, log, n)
	if err == nil {
		err = maskLines(strings.NewReader(text), cut, redactor, func(lines []string) { all = append(all, lines...) })
	}
	return log, all, cut, err
}

// lastLines returns the last n lines of a log, with secrets masked.
func lastLines(ctx context.Context, client *nomad.Client, scope job.Scope, log nomad.Log, n int, redactor *redact.Redactor) ([]string, error) {
	_, all, _, err := readLines(ctx, client, scope, log, n, redactor)
	return all[max(0, len(all)-n):], err
}
