package rollout

import (
	"context"
	"time"

	"github.com/jobctl/jobctl/internal/cluster/logs"
	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/health"
)

const stderrBytes = 4 << 10

// stderr returns the end of a task's stderr, or says why it cannot.
func (r *reporter) stderr(ctx context.Context, a health.Alloc, task string) string {
	if task == "" || a.TaskStates[task].StartedAt.IsZero() || logs.Disabled(a.Group, task) {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	// A busy node reports a crash before it has written the task's last words to the log.
	const tries, pause = 3, 300 * time.Millisecond
	log := nomad.Log{Allocation: a.ID, Task: task, Stream: nomad.Stderr, Tail: stderrBytes}
	for try := 1; ; try++ {
		text, err := logs.Tail(ctx, r.engine.cluster.Client, job.Key(r.key).Scope(), log)
		if err != nil {
			return "(cannot be shown: " + err.Error() + ")"
		}
		if text != "" || try == tries || nomad.Sleep(ctx, pause) != nil {
			return text
		}
	}
}
