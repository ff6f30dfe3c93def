package rollout

import (
	"context"
	"io"
	"strings"
	"time"

	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/health"
)

const stderrBytes = 4 << 10

// stderr returns the end of a task's stderr, or says why it cannot.
func (r *reporter) stderr(ctx context.Context, a health.Alloc, task string) string {
	if task == "" || a.TaskStates[task].StartedAt.IsZero() {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	// A busy node reports a crash before it has written the task's last words to the log.
	const tries, pause = 3, 300 * time.Millisecond
	for try := 1; ; try++ {
		text, err := r.readStderr(ctx, a.ID, task)
		if err != nil {
			return "(cannot be shown: " + err.Error() + ")"
		}
		if text != "" || try == tries || nomad.Sleep(ctx, pause) != nil {
			return text
		}
	}
}

func (r *reporter) readStderr(ctx context.Context, allocation, task string) (string, error) {
	log, err := r.engine.cluster.Client.OpenLog(ctx, job.Key(r.key).Scope(), nomad.Log{Allocation: allocation, Task: task, Stream: nomad.Stderr, Tail: stderrBytes})
	if err != nil {
		return "", err
	}
	defer log.Close()
	text, _ := io.ReadAll(io.LimitReader(log, 2*stderrBytes)) // what has come is still worth showing
	if _, rest, cut := strings.Cut(string(text), "\n"); cut && len(text) >= stderrBytes {
		return rest, nil // half a line may hold half a secret, which nothing would mask
	}
	return string(text), nil
}
