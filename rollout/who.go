package rollout

import (
	"cmp"
	"context"
	"time"

	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/job/state"
)

// Who names the caller as the ledger does a person who steers or freezes: by Options.Holder if
// that was set, else by the ACL token's name, else as user@host.
func (e *Engine) Who(ctx context.Context) string {
	if e.options.Holder != whoami() {
		return record.Brief(e.options.Holder)
	}
	return record.Brief(cmp.Or(e.cluster.Client.TokenName(ctx), e.options.Holder))
}

// noteSteering stores who has given the command, once its first write is made. It is only
// for the history, so the command goes on without it.
func (l *loop) noteSteering(ctx context.Context, s *state.State) {
	if !l.byPerson {
		return
	}
	l.byPerson = false
	const patience = 2 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	_ = l.engine.cluster.Book.Update(ctx, l.key, func(r record.Record) (record.Record, error) {
		if r.Applied.Created != 0 && s.Job != nil {
			r.Notes.Steerings = r.Notes.Steerings.With(s.Index(), string(l.command), l.goals.By)
		}
		return r, nil
	})
}
