package diff

import (
	"context"

	"github.com/jobctl/jobctl/internal/cluster/logs"
	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/job"
)

// A Log names one output of one task.
type Log struct {
	Allocation, Task string
	// Stderr chooses it over stdout.
	Stderr bool
}

const logTail = 32 << 10

// FollowLog passes on the last lines of a log, and then new ones as they are
// written, with secrets masked. It returns when the log or ctx ends.
func (d *Detail) FollowLog(ctx context.Context, log Log, lines func([]string)) error {
	request := nomad.Log{Allocation: log.Allocation, Task: log.Task, Stream: nomad.Stdout, Tail: logTail}
	if log.Stderr {
		request.Stream = nomad.Stderr
	}
	return logs.Follow(ctx, d.client, job.Key(d.Job.Key).Scope(), request, d.redactor, lines)
}
