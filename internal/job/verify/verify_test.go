package verify

import (
	"encoding/json"
	"math"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/spec"
)

var (
	errorRate = spec.Verification{
		Name: "errors", Query: "sum(\n  errors)", Min: spec.Bound{Set: true}, Max: spec.Bound{Value: 0.01, Set: true},
		Interval: 30 * time.Second, Duration: 45 * time.Second,
	}
	smoke = spec.Verification{Name: "smoke", Job: "smoke-test"}
	soak  = spec.Verification{Name: "soak", Duration: 10 * time.Second}
)

func TestJudge(t *testing.T) {
	value := func(v float64, watched time.Duration) Evidence { return Evidence{Value: &v, Watched: watched} }
	for name, tc := range map[string]struct {
		block    spec.Verification
		evidence []Evidence
		verdict  record.Verdict
		says     string
	}{
		"a first value":       {errorRate, []Evidence{value(0.00123456, 0)}, record.Undecided, "0.001235 (min 0, max 0.01), 45s left"},
		"a long gap":          {errorRate, []Evidence{value(0, time.Hour)}, record.Undecided, "15s left"},
		"on the bounds":       {errorRate, []Evidence{value(0, 30*time.Second), value(0.01, 15*time.Second)}, record.Passed, ""},
		"above":               {errorRate, []Evidence{value(0.5, 0)}, record.Rejected, "0.5 is above the max of 0.01, for sum( errors)"},
		"barely above":        {errorRate, []Evidence{value(0.0100001, 0)}, record.Rejected, "0.0100001 is above"},
		"below":               {errorRate, []Evidence{value(-1, 0)}, record.Rejected, "-1 is below the min of 0"},
		"infinitely above":    {errorRate, []Evidence{value(math.Inf(1), 0)}, record.Rejected, "+Inf is above"},
		"NaN":                 {errorRate, []Evidence{value(math.NaN(), time.Hour)}, record.Undecided, "no evidence (the query gives NaN, as a division by zero does), 45s left"},
		"no data":             {errorRate, []Evidence{{Lacks: "no data", Watched: time.Hour}}, record.Undecided, "no evidence (no data), 45s left"},
		"no value at all":     {errorRate, []Evidence{{Watched: time.Hour}}, record.Undecided, "45s left"},
		"data after none":     {errorRate, []Evidence{{Lacks: "no data"}, value(0, 0)}, record.Undecided, "errors: 0 (min"},
		"a running test":      {smoke, []Evidence{{Run: Running}}, record.Undecided, "yet to end"},
		"a missing test":      {smoke, []Evidence{{Lacks: "no such job"}}, record.Undecided, "no such job"},
		"a test that passes":  {smoke, []Evidence{{Run: Due}, {Run: Succeeded}}, record.Passed, ""},
		"a test that fails":   {smoke, []Evidence{{Run: Failed, RunID: "smoke-test/1"}}, record.Rejected, "smoke-test/1 did not succeed"},
		"a soak not yet over": {soak, []Evidence{{Watched: 9 * time.Second}}, record.Undecided, "10s left"},
		"a soak":              {soak, []Evidence{{Watched: 10 * time.Second}}, record.Passed, ""},
	} {
		t.Run(name, func(t *testing.T) {
			var j Judgement
			blocks := []spec.Verification{tc.block}
			for _, e := range tc.evidence {
				j = Judge(j.Note, blocks, map[string]Evidence{tc.block.Name: e})
			}
			if said := j.Failure + Summary(j.Note, blocks, nil); j.Note.Verdict != tc.verdict || !strings.Contains(said, tc.says) {
				t.Errorf("got %q, saying %q; want %q, saying %q", j.Note.Verdict, said, tc.verdict, tc.says)
			}
		})
	}
}

func TestChangedBlockStartsAgain(t *testing.T) {
	note := Judge(record.Verification{}, []spec.Verification{smoke, soak, errorRate}, map[string]Evidence{
		"smoke": {Run: Succeeded}, "soak": {Watched: time.Minute},
	}).Note
	other := smoke
	other.Job = "other-test"
	if checks := Checks(note, []spec.Verification{soak, other}); !checks[0].Passed || checks[1].Passed {
		t.Errorf("want only the soak passed, got %+v", checks)
	}
	again := note
	again.Began++
	if Token("web", note, smoke) == Token("web", again, smoke) || Token("web", note, smoke) == Token("api", note, smoke) {
		t.Error("another try or job has the same token, so its test job would not run")
	}
}

// Runs come, look at any pace, and are killed, while Prometheus comes and goes.
func TestOnlyWatchedTimeCounts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := errorRate
		b.Interval = time.Duration(rapid.IntRange(1, 8).Draw(t, "interval")) * time.Second
		b.Duration = time.Duration(rapid.IntRange(1, 30).Draw(t, "duration")) * time.Second
		blocks := []spec.Verification{b}
		var (
			note     record.Verification
			runs     [2]*Watch
			watched  time.Duration
			now      = time.Unix(1e9, 0)
			answers  = true
			answered bool
		)
		look := func(run int) {
			if runs[run] == nil {
				runs[run] = new(Watch)
			}
			before := Checks(note, blocks)[0]
			e := runs[run].Look(b, before, now, func() Evidence {
				answered = answers
				if answers {
					return Evidence{Value: new(0.0)}
				}
				return Evidence{Lacks: "down"}
			})
			note = Judge(note, blocks, map[string]Evidence{b.Name: e}).Note
			left := Left(note.Checks...)
			if counted := b.Duration - left; counted > watched {
				t.Fatalf("%s are counted, and %s were watched", counted, watched)
			}
			if left < Left(before) && !answered {
				t.Fatal("time was counted without an answer")
			}
			if _, err := json.Marshal(note); err != nil {
				t.Fatal(err)
			}
		}
		pass := func(d time.Duration) {
			now = now.Add(d)
			if runs != [2]*Watch{} {
				watched += d
			}
		}
		for _, event := range rapid.SliceOfN(rapid.IntRange(0, 9), 0, 200).Draw(t, "events") {
			switch {
			case note.Verdict != record.Undecided:
			case event < 4:
				look(event % 2)
			case event < 8:
				pass(time.Duration(rapid.IntRange(1, 4000).Draw(t, "ms")) * time.Millisecond)
			case event == 8:
				runs[rapid.IntRange(0, 1).Draw(t, "killed")] = nil
			default:
				answers = !answers
			}
		}

		// From here on one run watches steadily, and so has to end it in about the time that is left.
		answers = true
		deadline := now.Add(Left(Checks(note, blocks)...) + retryEvery + b.Interval + slack)
		for note.Verdict == record.Undecided && now.Before(deadline) {
			look(0)
			pass(700 * time.Millisecond)
		}
		if note.Verdict != record.Passed {
			t.Fatalf("it has not passed: %+v", note)
		}
	})
}

func TestBreachOutlastsTheNextLook(t *testing.T) {
	var w Watch
	check, now := Checks(record.Verification{}, []spec.Verification{errorRate})[0], time.Unix(1e9, 0)
	w.Look(errorRate, check, now, func() Evidence { return Evidence{Value: new(1.0)} })
	e := w.Look(errorRate, check, now.Add(time.Minute), func() Evidence { return Evidence{Value: new(0.0)} })
	if e.failure(errorRate) == "" {
		t.Error("a value out of bounds was forgotten while the run waited for the lease")
	}
}
