package policy

import (
	"time"

	"github.com/jobctl/jobctl/internal/job/record"
)

const (
	firstPause     = 5 * time.Second
	maxRepeatPause = 30 * time.Minute
	maxErrorPause  = 5 * time.Minute
	exhaustedPause = 5 * time.Minute
	maxHealPause   = time.Hour

	// Steady is how long a job must be well to show that it runs at all. A task
	// that keeps crashing also runs for moments.
	Steady = 5 * time.Second
	// HealsReset is how long a job must be well before its heals are forgotten.
	HealsReset = 10 * time.Minute
	// maxHeals is how often a job is restored before someone is told.
	maxHeals = 5
)

// Doubled returns first, doubled n times, but at most limit.
func Doubled(first time.Duration, n int, limit time.Duration) time.Duration {
	return min(first<<min(n, 20), limit)
}

// RepeatPause is the wait before a run is repeated that has changed nothing, in case
// the cause is one that a watch cannot see.
func RepeatPause(repeats int) time.Duration { return Doubled(firstPause, repeats, maxRepeatPause) }

// ErrorPause is the wait after that many errors in a row, one at least.
func ErrorPause(errors int) time.Duration { return Doubled(firstPause, errors-1, maxErrorPause) }

// HealsOf returns the heals if they are of the spec with this hash, and else none.
func HealsOf(h record.Heals, hash string) record.Heals {
	if h.Spec != record.ShortHash(hash) {
		return record.Heals{}
	}
	return h
}

// CountHeal adds a heal, or a correction of drift, of the spec with this hash.
func CountHeal(h record.Heals, hash string, exhausted bool, now time.Time) record.Heals {
	return record.Heals{Spec: record.ShortHash(hash), Count: HealsOf(h, hash).Count + 1, Last: now.UnixMilli(), Exhausted: exhausted}
}

// AgeHeals returns what is left of the heals once the job has been well for so long.
func AgeHeals(h record.Heals, wellFor time.Duration) record.Heals {
	if wellFor >= HealsReset {
		return record.Heals{}
	}
	if wellFor >= Steady {
		h.Exhausted = false
	}
	return h
}

// NextHeal returns the earliest time for another heal; the zero time is at once.
func NextHeal(h record.Heals) time.Time {
	if h.Count <= 0 {
		return time.Time{}
	}
	first := firstPause
	if h.Exhausted {
		first = exhaustedPause
	}
	return time.UnixMilli(h.Last).Add(Doubled(first, h.Count-1, maxHealPause))
}

// Flapping reports whether the job has been restored so often that a person should look.
func Flapping(h record.Heals) bool { return h.Count >= maxHeals }

// GivesWay reports whether a daemon stops submitting its spec, after it has put it back that
// often over the spec of another jobctl. Two that both insist would never settle.
func GivesWay(overwritten int) bool {
	const mostOverwrites = 2
	return overwritten >= mostOverwrites
}
