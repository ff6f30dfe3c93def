package tui

import (
	"context"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/rollout"
)

// apply stands beside the engine's commands, though it is a plan that gets carried out.
const apply rollout.Command = "apply"

var commandKeys = map[string]rollout.Command{
	"p": rollout.Promote, "x": rollout.Abort, "f": rollout.Force, "r": rollout.Rollback, " ": rollout.Pause, "a": apply,
}

// jobKey handles the keys that mean the same wherever a job is on screen.
func (e *env) jobKey(key string, job *diff.Job) (tea.Cmd, bool) {
	switch command, acts := commandKeys[key]; {
	case acts && e.readOnly:
		return emit(notice{text: "this monitor is read-only; start it without --read-only to " + string(command), bad: true}), true
	case job.Sync == diff.Removed && (command == apply || key == "d"):
		return emit(notice{text: job.String() + " was removed from Git; only " + e.cluster.hint("`jobctl apply --prune`") + " stops such a job"}), true
	case command == rollout.Pause && job.Health == diff.Paused:
		e.next = newConfirmation(e, rollout.Resume, job)
	case acts:
		e.next = newConfirmation(e, command, job)
	case key == "d":
		e.next = newPage(e, job.Key, "diff", func(ctx context.Context) ([]string, error) { return e.cluster.changes(ctx, job.Key) })
	case key == "h":
		e.next = newPage(e, job.Key, "history", func(ctx context.Context) ([]string, error) { return e.cluster.history(ctx, job.Key) })
	default:
		return nil, false
	}
	return nil, true
}

// jobHints suggests the keys that suit a job's state. The others work too, and
// the engine says if they have nothing to do.
func (e *env) jobHints(j *diff.Job) []hint {
	var hints []hint
	if !e.readOnly {
		hints = actionHints(j)
	}
	if j.Spec != nil && j.Sync != diff.Synced {
		hints = append(hints, hint{"d", "diff"})
	}
	if j.Index > 0 {
		hints = append(hints, hint{"l", "logs"}, hint{"h", "history"})
	}
	return hints
}

func actionHints(j *diff.Job) (hints []hint) {
	switch j.Health {
	case diff.AwaitingPromotion:
		hints = []hint{{"p", "promote"}, {"x", "abort"}}
	case diff.Rolling:
		hints = []hint{{"space", "pause"}, {"x", "abort"}}
	case diff.Paused:
		hints = []hint{{"space", "resume"}, {"x", "abort"}}
	case diff.Failed, diff.Stalled, diff.Degraded:
		hints = []hint{{"f", "force"}, {"r", "roll back"}}
	case diff.Failing:
		if j.Runs != nil {
			hints = []hint{{"f", "run now"}}
		} else if j.Deployment != "" {
			hints = []hint{{"x", "abort"}}
		}
	}
	if j.Action == diff.Create || j.Action == diff.Update {
		hints = append(hints, hint{"a", "apply"})
	}
	return hints
}
