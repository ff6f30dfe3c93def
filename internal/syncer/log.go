package syncer

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"slices"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/policy"
	"github.com/jobctl/jobctl/internal/ptr"
	"github.com/jobctl/jobctl/rollout"
)

// NewLogger writes one record a line, as JSON or as key=value. The keys are those of apply's events.
func NewLogger(w io.Writer, asJSON, verbose bool) *slog.Logger {
	options := &slog.HandlerOptions{ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		if a.Key == slog.MessageKey {
			a.Key = "message"
		}
		return a
	}}
	if verbose {
		options.Level = slog.LevelDebug
	}
	if asJSON {
		return slog.New(slog.NewJSONHandler(w, options))
	}
	return slog.New(slog.NewTextHandler(w, options))
}

func jobAttrs(key diff.Key) []any { return []any{"namespace", key.Namespace, "id", key.ID} }

func logEvent(log *slog.Logger, e rollout.Event) {
	attrs := append(jobAttrs(e.Key), "kind", e.Kind, "version", e.Version)
	if e.Object.Kind != "" {
		attrs = append(objectAttrs(e.Object), "kind", e.Kind)
	}
	if e.Outcome != "" {
		attrs = append(attrs, "outcome", e.Outcome)
	}
	if len(e.Details) > 0 {
		attrs = append(attrs, "details", e.Details)
	}
	level := slog.LevelInfo
	switch {
	case e.Outcome == rollout.Unchanged:
		level = slog.LevelDebug
	case e.Held:
		level, attrs = slog.LevelWarn, append(attrs, "held", true)
	case policy.Failed(e.Outcome), e.Outcome == rollout.Errored:
		level = slog.LevelError
	case e.Outcome == rollout.Blocked, e.Outcome == rollout.Drifted, e.Kind == rollout.Trouble, e.Kind == rollout.Warning:
		level = slog.LevelWarn
	}
	log.Log(context.Background(), level, e.Message, attrs...)
}

func describe(p diff.Problem) string {
	switch {
	case p.File == "":
		return p.Message
	case p.Line == 0:
		return p.File + ": " + p.Message
	}
	return fmt.Sprintf("%s:%d: %s", p.File, p.Line, p.Message)
}

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

// logPoll, like the functions after it, logs only what changed.
func (l *loop) logPoll(before, p poll) {
	switch {
	case p.fetchErr != nil && errorText(before.fetchErr) != p.fetchErr.Error():
		l.o.Log.Error("cannot read Git; trying again", "error", p.fetchErr)
	case p.fetchErr == nil && before.fetchErr != nil:
		l.o.Log.Info("Git answers again")
	}
	if p.headErr != nil && before.headErr == nil {
		l.o.Log.Error("cannot record the commit in Nomad; trying again", "error", p.headErr)
	}
	if p.loadErr != nil && errorText(before.loadErr) != p.loadErr.Error() {
		l.o.Log.Error("the newest commit does not load, and is not applied", "error", p.loadErr)
	}
	if r := p.revision; r != nil && (before.revision == nil || before.revision.source.Commit != r.source.Commit) {
		l.o.Log.Info("following a commit", "commit", r.source.Commit, "subject", r.snapshot.Subject, "jobs", len(r.source.Project.Specs))
	}
}

func (l *loop) logSnapshot(s diff.Snapshot) {
	switch {
	case s.Stale != nil && errorText(l.snapshot.Stale) != s.Stale.Error():
		l.o.Log.Error("cannot read Nomad; trying again", "error", s.Stale)
	case s.Stale == nil && l.snapshot.Stale != nil:
		l.o.Log.Info("Nomad answers again")
	}
	l.logFreezes(ptr.Value(l.snapshot.Status).Freezes, s.Status.Freezes)
	l.problems = logProblems(l.o.Log, s.Status, l.problems)
}

func (l *loop) logFreezes(before, now []diff.Freeze) {
	for _, f := range now {
		if !slices.ContainsFunc(before, func(b diff.Freeze) bool { return b.Describe() == f.Describe() }) {
			l.o.Log.Info(f.Describe())
		}
	}
	if len(before) > 0 && len(now) == 0 {
		l.o.Log.Info("the freeze has ended")
	}
}

// logProblems logs a plan's errors and warnings, except those in known, and returns them all.
func logProblems(log *slog.Logger, plan *diff.Plan, known map[diff.Problem]bool) map[diff.Problem]bool {
	all := map[diff.Problem]bool{}
	for level, problems := range map[slog.Level][]diff.Problem{slog.LevelError: plan.Errors, slog.LevelWarn: plan.Warnings} {
		for _, problem := range problems {
			all[problem] = true
			if !known[problem] {
				log.Log(context.Background(), level, describe(problem), "commit", plan.Commit)
			}
		}
	}
	return all
}

// logStatus reports what no run will: failing jobs, all that a dry run would do, and jobs that are not pruned.
func (l *loop) logStatus(before, status *diff.Job) {
	unpruned := status.Action == diff.Prune && !l.o.Plan.Prune
	changed := before == nil || viewOf(before) != viewOf(status) || !sameSpec(before.Spec, status.Spec)
	// A task that keeps crashing is down between its tries, which is no news.
	wasUnwell := before != nil && (before.Health == diff.Failing || before.Health == diff.Degraded)
	if status.Health == diff.Failing && !wasUnwell {
		l.o.Log.Warn("failing: "+status.Cause, jobAttrs(status.Key)...)
	}
	if changed && (l.o.DryRun || unpruned) {
		logPending(l.o.Log, status)
	}
}

func logPending(log *slog.Logger, status *diff.Job) {
	if status.Pending() {
		log.Info("not acting: "+cmp.Or(status.Reason, status.Cause), append(jobAttrs(status.Key), "action", status.Action, "health", status.Health, "sync", status.Sync)...)
	}
}
