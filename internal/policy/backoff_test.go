package policy

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/jobctl/jobctl/internal/job/record"
)

func TestHealsWaitLongerEachTime(t *testing.T) {
	start := time.Unix(1e9, 0)
	for _, tc := range []struct {
		count     int
		exhausted bool
		want      time.Duration
	}{
		{1, false, 5 * time.Second}, {2, false, 10 * time.Second}, {5, false, 80 * time.Second}, {500, false, time.Hour},
		{1, true, 5 * time.Minute}, {3, true, 20 * time.Minute}, {5, true, time.Hour},
	} {
		var h record.Heals
		for range tc.count {
			h = CountHeal(h, "spec", tc.exhausted, start)
		}
		if got := NextHeal(h).Sub(start); got != tc.want || Flapping(h) != (tc.count >= 5) {
			t.Errorf("%+v: the next heal is in %v; flapping: %v", tc, got, Flapping(h))
		}
		if next := NextHeal(HealsOf(h, "another spec")); !next.IsZero() {
			t.Errorf("%+v: another spec waits until %v", tc, next)
		}
	}
}

func TestOnlyTimeInHealthForgetsHeals(t *testing.T) {
	h := record.Heals{Spec: "spec", Count: 3, Last: 1, Exhausted: true}
	for wellFor, want := range map[time.Duration]record.Heals{
		4 * time.Second:  h,
		9 * time.Minute:  {Spec: "spec", Count: 3, Last: 1},
		10 * time.Minute: {},
	} {
		if got := AgeHeals(h, wellFor); got != want {
			t.Errorf("after %v: got %+v, want %+v", wellFor, got, want)
		}
	}
}

func TestAJobThatKeepsBreakingIsHealedRarelyAndAlerts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var h record.Heals
		start := time.Unix(1e9, 0)
		for now, heals := start, 1; now.Sub(start) < 6*time.Hour; heals++ {
			h = CountHeal(h, "spec", rapid.Bool().Draw(t, "exhausted"), now)
			wellFor := time.Duration(rapid.Int64Range(0, int64(HealsReset)-1).Draw(t, "well for"))
			h = AgeHeals(h, wellFor)
			pause := NextHeal(h).Sub(now)
			if pause < 4*time.Second || pause > time.Hour || heals > 16 || Flapping(h) != (heals >= 5) {
				t.Fatalf("heal %d, after %v: %+v waits %v", heals, now.Sub(start), h, pause)
			}
			now = now.Add(max(pause, wellFor))
		}
	})
}
