package policy

import (
	"math/rand/v2"
	"reflect"
	"strconv"
	"testing"
	"time"

	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/spec"
)

func freezeBlock(t *testing.T, cron, duration, zone string) []spec.Freeze {
	t.Helper()
	location, err := time.LoadLocation(zone)
	if err != nil {
		t.Fatal(err)
	}
	d, err := time.ParseDuration(duration)
	if err != nil {
		t.Fatal(err)
	}
	return []spec.Freeze{{Name: "test", Cron: cron, Duration: d, Zone: location}}
}

func TestCalendar(t *testing.T) {
	const berlin, weekend, minute = "Europe/Berlin", "0 16 * * FRI", "2006-01-02T15:04Z07:00"
	for _, c := range []struct {
		name, cron, duration, zone, now string
		frozen                          bool
		changes                         string
	}{
		{"just before", weekend, "64h", berlin, "2026-01-09T15:59+01:00", false, "2026-01-09T16:00+01:00"},
		{"the first moment", weekend, "64h", berlin, "2026-01-09T16:00+01:00", true, "2026-01-12T08:00+01:00"},
		{"the end", weekend, "64h", berlin, "2026-01-12T08:00+01:00", false, "2026-01-16T16:00+01:00"},
		{"in summer", weekend, "64h", berlin, "2026-07-03T14:00Z", true, "2026-07-06T08:00+02:00"},
		{"the short weekend", weekend, "64h", berlin, "2026-03-28T12:00Z", true, "2026-03-30T08:00+02:00"},
		{"the long weekend", weekend, "64h", berlin, "2026-10-26T07:30+01:00", true, "2026-10-26T08:00+01:00"},
		{"a skipped start", "30 2 * * *", "2h", berlin, "2026-03-29T03:00+02:00", true, "2026-03-29T04:30+02:00"},
		{"all of it skipped", "0 2 * * *", "30m", berlin, "2026-03-29T03:10+02:00", true, "2026-03-29T03:30+02:00"},
		{"a repeated start", "30 2 * * *", "1h", berlin, "2026-10-25T02:30+02:00", true, "2026-10-25T03:30+01:00"},
		{"no second start", "15 2 * * *", "30m", berlin, "2026-10-25T02:20+01:00", false, "2026-10-26T02:15+01:00"},
		{"days join on a day of 25 hours", "0 0 * * SAT,SUN", "24h", berlin, "2026-10-24T12:00Z", true, "2026-10-26T00:00+01:00"},
		{"midnight is skipped", "0 0 * * *", "6h", "America/Santiago", "2026-09-06T01:00-03:00", true, "2026-09-06T06:00-03:00"},
		{"minutes join", "* * * * SAT,SUN", "1m", "UTC", "2026-01-10T12:00Z", true, "2026-01-12T00:00Z"},
		{"one year only", "0 0 24 12 * 2026", "72h", "UTC", "2026-12-26T00:00Z", true, "2026-12-27T00:00Z"},
		{"after that year", "0 0 24 12 * 2026", "72h", "UTC", "2027-12-25T00:00Z", false, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			now, err := time.Parse(minute, c.now)
			if err != nil {
				t.Fatal(err)
			}
			changes, _ := time.Parse(minute, c.changes)
			got := Calendar(freezeBlock(t, c.cron, c.duration, c.zone), now)
			if frozen := got.Over() != ""; frozen != c.frozen || !got.Changes.Equal(changes) {
				t.Fatalf("got %+v, want frozen %v until %s", got, c.frozen, c.changes)
			}
			if c.frozen && !got.InForce[0].Until.Equal(changes) {
				t.Fatalf("it is said to end at %s", got.InForce[0].Until)
			}
		})
	}
}

func TestCalendarWithoutABreakHasNoEnd(t *testing.T) {
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	got := Calendar(freezeBlock(t, "* * * * *", "1h", "UTC"), now)
	if want := `frozen by freeze "test" with no end in sight`; got.Over() != want || !got.Changes.After(now) {
		t.Fatalf("got %q, to change at %s", got.Over(), got.Changes)
	}
}

// The model is a person who looks at the clock every quarter of an hour, and goes by the
// latest time that it has shown.
func TestCalendarFollowsTheClocksAcrossEveryShift(t *testing.T) {
	const quarter = 15 * time.Minute
	random := rand.New(rand.NewPCG(14, 2))
	zones := []string{"Europe/Berlin", "America/New_York", "Australia/Lord_Howe", "America/Santiago", "Antarctica/Troll", "Africa/Casablanca"}
	for range 60 {
		hour, length := random.IntN(24), time.Duration(9+random.IntN(80))*quarter
		blocks := freezeBlock(t, "0 "+strconv.Itoa(hour)+" * * *", length.String(), zones[random.IntN(len(zones))])
		_, shift := time.Date(2024+random.IntN(2), time.Month(1+random.IntN(12)), 1, 0, 0, 0, 0, blocks[0].Zone).ZoneBounds()
		var latest time.Time
		var before Freezes
		for now := shift.Add(-24 * time.Hour); now.Before(shift.Add(24 * time.Hour)); now = now.Add(quarter) {
			if shown := time.Date(now.Year(), now.Month(), now.Day(), now.Hour(), now.Minute(), 0, 0, time.UTC); shown.After(latest) {
				latest = shown
			}
			sinceStart := latest.Add(-time.Duration(hour) * time.Hour)
			want := sinceStart.Sub(sinceStart.Truncate(24*time.Hour)) < length
			got := Calendar(blocks, now.UTC())
			if (got.Over() != "") != want || !got.Changes.After(now) {
				t.Fatalf("%+v at %s: got %+v, want frozen %v", blocks[0], now, got, want)
			}
			if now.Before(before.Changes) && got.Over() != before.Over() {
				t.Fatalf("%+v has changed at %s, before %s", blocks[0], now, before.Changes)
			}
			before = got
		}
	}
}

func TestTheLongestFreezeOverAJobIsNamed(t *testing.T) {
	now := time.Unix(1_800_000_000, 0)
	got := Freezes{}.WithByHand([]record.Freeze{
		{By: "over", Until: now.Unix()},
		{By: "ann", Reason: "sale", Jobs: []string{"shop-*"}, Until: now.Unix() + 3600},
		{By: "bob", Jobs: []string{"pay/*"}},
	}, now)
	for k, want := range map[job.Key]string{
		{Namespace: "default", ID: "shop-api"}: "frozen by ann (sale) until Fri 2027-01-15 09:00 UTC",
		{Namespace: "pay", ID: "shop-api"}:     "frozen by bob until `jobctl unfreeze`",
		{Namespace: "default", ID: "blog"}:     "",
	} {
		if got.Over(k) != want {
			t.Errorf("%s is %q, want %q", k, got.Over(k), want)
		}
	}
	if got.Over() != "" || got.Changes.Unix() != now.Unix()+3600 {
		t.Errorf("got %+v", got)
	}
}

func TestUnfreezeOfAGlobLeavesTheOthers(t *testing.T) {
	stored := []record.Freeze{{}, {Jobs: []string{"a"}}, {Jobs: []string{"a", "b"}}, {Until: 1}}
	rest, changed := Unfreeze(stored, []string{"a"}, time.Unix(2, 0))
	if want := []record.Freeze{{}, {Jobs: []string{"b"}}}; !changed || !reflect.DeepEqual(rest, want) {
		t.Fatalf("got %+v, %v", rest, changed)
	}
}
