package feed

import (
	"time"

	"golang.org/x/time/rate"

	"github.com/jobctl/jobctl/internal/cluster"
)

const (
	// burst is how many changes in a row are read at once.
	burst = 5
	// perEntry spaces a list's readings by its length, up to longestForLength.
	perEntry, longestForLength = 2 * time.Millisecond, 10 * time.Second
	// stillShare is the part of its time without news by which a list's next news may be late.
	stillShare = 10
)

// A pace spaces the readings of one list. Any change in its table ends a blocking query, and
// on a busy cluster that is all the time; each costs a whole list.
type pace struct {
	limiter *rate.Limiter
	// shortest is the least time between readings, and longestForStill the most that a lack of news makes of it.
	shortest, longestForStill time.Duration

	sum     uint64
	changed time.Time
}

func newPace(of cluster.Subject, part cluster.Part) *pace {
	p := &pace{shortest: 400 * time.Millisecond, longestForStill: 2 * time.Second}
	if len(of.Jobs) > 0 {
		p.shortest = 200 * time.Millisecond
	}
	if len(of.Jobs) > 0 && part == cluster.Allocations {
		p.longestForStill = 500 * time.Millisecond // a rollout acts on its first failure
	}
	p.limiter = rate.NewLimiter(rate.Every(p.shortest), burst)
	return p
}

// after returns the time between readings, now that this one has come.
func (p *pace) after(l cluster.Listing, now time.Time) time.Duration {
	if p.changed.IsZero() || l.Sum != p.sum {
		p.sum, p.changed = l.Sum, now
	}
	forLength := min(time.Duration(l.Entries)*perEntry, longestForLength)
	forStill := min(now.Sub(p.changed)/stillShare, p.longestForStill)
	return max(p.shortest, forLength, forStill)
}
