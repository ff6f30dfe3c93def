package source

import (
	"context"
	"sync"
	"time"

	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/policy"
	"github.com/jobctl/jobctl/spec"
)

// A FreezeLedger knows the freezes by hand.
type FreezeLedger interface {
	Freezes(context.Context, record.Owner) ([]record.Freeze, error)
}

// Freezes returns the project's freezes that are in force now, by calendar and by hand.
func (g *Goals) Freezes(ctx context.Context, ledger FreezeLedger) (policy.Freezes, error) {
	if g.Project == nil {
		return policy.Freezes{}, nil
	}
	byHand, err := ledger.Freezes(ctx, g.Owner)
	now := time.Now()
	return g.calendar.at(g.Project.Freezes, now).WithByHand(byHand, now), err
}

// Holding is Freezes as far as they hold this run back.
func (g *Goals) Holding(ctx context.Context, ledger FreezeLedger) (policy.Freezes, error) {
	if g.IgnoreFreeze {
		return policy.Freezes{}, nil
	}
	return g.Freezes(ctx, ledger)
}

// A calendarMemo spares each job of a run the search through the calendar.
type calendarMemo struct {
	mu      sync.Mutex
	made    time.Time
	freezes policy.Freezes
}

func (m *calendarMemo) at(blocks []spec.Freeze, now time.Time) policy.Freezes {
	m.mu.Lock()
	defer m.mu.Unlock()
	now = now.Round(0) // by the wall clock, which can be set back
	changed := !m.freezes.Changes.IsZero() && !now.Before(m.freezes.Changes)
	if m.made.IsZero() || now.Before(m.made) || changed {
		m.made, m.freezes = now, policy.Calendar(blocks, now)
	}
	return m.freezes
}
