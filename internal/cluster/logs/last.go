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

// lastLines returns the last n lines of a log, with secrets masked.
func lastLines(ctx context.Context, client *nomad.Client, scope job.Scope, log nomad.Log, n int, redactor *redact.Redactor) (all []string, err error) {
	_, text, cut, err := readLast(ctx, client, scope, log, n)
	if err == nil {
		err = maskLines(strings.NewReader(text), cut, redactor, func(lines []string) { all = append(all, lines...) })
	}
	return all[max(0, len(all)-n):], err
}

// followLast is Follow from the last n lines on.
func followLast(ctx context.Context, client *nomad.Client, scope job.Scope, log nomad.Log, n int, redactor *redact.Redactor, lines func([]string)) error {
	log, text, cut, err := readLast(ctx, client, scope, log, n)
	if err != nil {
		return err
	}
	skip := strings.Count(text, "\n") - n
	if cut {
		skip--
	}
	// A log that is opened again would repeat a last line that has no end.
	if n == 0 && text != "" && !strings.HasSuffix(text, "\n") {
		skip++
	}
	return follow(ctx, client, scope, log, cut, redactor, func(arrived []string) {
		skipped := max(0, min(skip, len(arrived)))
		skip -= skipped
		if skipped < len(arrived) {
			lines(arrived[skipped:])
		}
	})
}
