package policy

import (
	"time"

	"github.com/hashicorp/cronexpr"

	"github.com/jobctl/jobctl/spec"
)

const (
	// longestShift is more than any zone's clocks move for daylight saving.
	longestShift = 3 * time.Hour
	// mostPeriods bounds the search for the end of periods that follow each other without a break.
	mostPeriods = 20_000
)

// Calendar returns the freeze blocks that are in force.
func Calendar(blocks []spec.Freeze, now time.Time) (f Freezes) {
	for _, block := range blocks {
		expression, err := cronexpr.Parse(block.Cron)
		if err != nil {
			// spec.Load refuses such a block. One that a Go program made must not let changes through.
			f.InForce = append(f.InForce, Freeze{Name: block.Name, Jobs: block.Jobs, Reason: err.Error()})
			continue
		}
		c := calendar{block, expression}
		first := c.firstEndingAfter(now)
		if first.start.IsZero() || first.start.After(now) {
			f.mayChangeAt(first.start)
			continue
		}
		end, found := c.endOfRun(first)
		f.mayChangeAt(end)
		if !found {
			end = time.Time{}
		}
		f.InForce = append(f.InForce, Freeze{Name: block.Name, Jobs: block.Jobs, Until: end})
	}
	return f
}

// A calendar counts in clock readings, which it keeps as times in UTC, where each exists once.
// Given a zone, cronexpr would leave out a start that the clocks skip.
type calendar struct {
	spec.Freeze
	expression *cronexpr.Expression
}

// A period is one occurrence of a freeze. The zero value says that no more come.
type period struct {
	reading    time.Time
	start, end time.Time
}

// after returns the first period that begins after a reading. It ends by the clocks too, so a
// weekend ends at the same hour of Monday in every week.
func (c calendar) after(reading time.Time) period {
	next := c.expression.Next(reading)
	if next.IsZero() {
		return period{}
	}
	p := period{next, firstShown(next, c.Zone), firstShown(next.Add(c.Duration), c.Zone)}
	// The clocks have skipped all of it.
	if !p.end.After(p.start) {
		p.end = p.start.Add(c.Duration)
	}
	return p
}

func (c calendar) firstEndingAfter(now time.Time) period {
	p := c.after(readingAt(now.In(c.Zone)).Add(-c.Duration - longestShift))
	for !p.start.IsZero() && !p.end.After(now) {
		p = c.after(p.reading)
	}
	return p
}

// endOfRun joins the periods that touch or overlap. If it finds no end, it returns how far it has looked.
func (c calendar) endOfRun(p period) (end time.Time, found bool) {
	end = p.end
	for range mostPeriods {
		p = c.after(p.reading)
		if p.start.IsZero() || p.start.After(end) {
			return end, true
		}
		if p.end.After(end) {
			end = p.end
		}
	}
	return end, false
}

func readingAt(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// firstShown returns when a zone's clocks first show a reading or, if they skip it, when they jump.
// time.Date promises neither.
func firstShown(reading time.Time, zone *time.Location) time.Time {
	const widestOffset = 26 * time.Hour
	t := reading.Add(-widestOffset).In(zone)
	for {
		behind := reading.Sub(readingAt(t))
		if behind <= 0 {
			return t
		}
		_, change := t.ZoneBounds()
		if change.IsZero() || !change.After(t) || t.Add(behind).Before(change) {
			return t.Add(behind)
		}
		t = change
	}
}
