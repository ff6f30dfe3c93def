package policy

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/jobctl/jobctl/internal/job/decide"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/job/state"
)

func TestTheAlertAfterARun(t *testing.T) {
	for _, tc := range []struct {
		outcome decide.Outcome
		errors  int
		want    Alert
	}{
		{decide.Succeeded, 0, ""}, {decide.Healed, 0, ""}, {decide.Blocked, 0, ""}, {decide.Drifted, 0, ""},
		{decide.Failed, 0, AlertFailed}, {decide.Exhausted, 0, AlertHealExhausted}, {decide.Pruned, 0, AlertGone},
		{decide.Errored, 1, ""}, {decide.Errored, 2, AlertFailed},
	} {
		if got := AlertAfter(tc.outcome, tc.errors); got != tc.want {
			t.Errorf("%+v: got %q", tc, got)
		}
	}
}

func TestTheAlertBetweenRuns(t *testing.T) {
	const long = 2 * time.Minute
	for name, tc := range map[string]struct {
		Condition
		want Alert
	}{
		"well for two minutes":        {Condition{Kind: state.Service, Health: state.Healthy, Done: true, WellFor: long}, AlertRecovered},
		"well for a moment less":      {Condition{Kind: state.Service, Health: state.Healthy, Done: true, WellFor: long - 1}, ""},
		"a system job likewise":       {Condition{Kind: state.System, Health: state.Healthy, Done: true, WellFor: long - 1}, ""},
		"well, with its spec held":    {Condition{Kind: state.Service, Health: state.Healthy, WellFor: long}, ""},
		"a periodic job's good run":   {Condition{Kind: state.Periodic, Health: state.Healthy, Done: true}, AlertRecovered},
		"a periodic job's failed run": {Condition{Kind: state.Periodic, Health: state.Failing, Done: true}, AlertFailing},
		"a complete batch job":        {Condition{Kind: state.Batch, Health: state.Complete, Done: true}, AlertRecovered},
		"a running batch job":         {Condition{Kind: state.Batch, Health: state.Working}, ""},
		"failing after its failure":   {Condition{Kind: state.Service, Health: state.Failing, Failed: true}, ""},
		"degraded, and being healed":  {Condition{Kind: state.Service, Health: state.Degraded, Heals: record.Heals{Count: 4}}, ""},
		"restored five times":         {Condition{Kind: state.Service, Health: state.Healthy, Done: true, WellFor: long, Heals: record.Heals{Count: 5}}, AlertHealExhausted},
		"canaries":                    {Condition{Kind: state.Service, Health: state.AwaitingPromotion}, AlertAwaitingPromotion},
	} {
		if got, _ := tc.Alert(); got != tc.want {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}

func TestWhatIsNews(t *testing.T) {
	type note struct {
		alert   Alert
		episode string
	}
	for name, tc := range map[string]struct {
		notes []note
		want  []Alert
	}{
		"failing, then degraded":  {[]note{{AlertFailing, "a"}, {AlertHealExhausted, "a"}}, []Alert{AlertFailing}},
		"degraded, then failing":  {[]note{{AlertHealExhausted, "a"}, {AlertFailing, "a"}}, []Alert{AlertHealExhausted}},
		"a new spec is failing":   {[]note{{AlertFailing, "a"}, {AlertFailing, "b"}}, []Alert{AlertFailing, AlertFailing}},
		"the file breaks":         {[]note{{AlertFailing, "a"}, {AlertFailing, ""}}, []Alert{AlertFailing}},
		"the file is fixed":       {[]note{{AlertFailing, ""}, {AlertFailing, "a"}}, []Alert{AlertFailing}},
		"a fix fails":             {[]note{{AlertFailing, "a"}, {AlertFailed, "b"}}, []Alert{AlertFailing, AlertFailed}},
		"well without a trouble":  {[]note{{AlertWell, "noon"}, {AlertRecovered, ""}}, nil},
		"well after a promotion":  {[]note{{AlertAwaitingPromotion, "a"}, {AlertWell, "noon"}, {AlertRecovered, ""}}, []Alert{AlertAwaitingPromotion}},
		"well, and then for long": {[]note{{AlertFailed, "a"}, {AlertWell, "noon"}, {AlertRecovered, ""}}, []Alert{AlertFailed, AlertRecovered}},
	} {
		var got []Alert
		told := Told{}
		for _, n := range tc.notes {
			if _, news := told.Note(n.alert, n.episode); news {
				got = append(got, n.alert)
			}
		}
		if !slices.Equal(got, tc.want) {
			t.Errorf("%s: got %v, want %v", name, got, tc.want)
		}
	}
}

func TestARelapseForgetsSinceWhenAJobWasWell(t *testing.T) {
	told := Told{AlertFailing: "a", AlertWell: "noon"}
	if changed, news := told.Note(AlertFailing, "a"); !changed || news || told[AlertWell] != "" {
		t.Errorf("changed: %v, news: %v, left: %v", changed, news, told)
	}
}

func TestAFlappingJobGetsOneAlertAndOneRecovery(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var sent []Alert
		told := Told{}
		tell := func(alert Alert) {
			if alert == "" {
				return
			}
			if _, news := told.Note(alert, "spec"); news {
				sent = append(sent, alert)
			}
		}
		look := func(health state.Health, wellFor time.Duration) {
			alert, _ := Condition{Kind: state.Service, Health: health, Done: true, WellFor: wellFor}.Alert()
			tell(alert)
		}
		for range rapid.IntRange(1, 30).Draw(t, "crashes") {
			if rapid.Bool().Draw(t, "degraded") {
				look(state.Degraded, 0)
				tell(AlertAfter(decide.Exhausted, 0))
			} else {
				look(state.Failing, 0)
			}
			look(state.Healthy, time.Duration(rapid.IntRange(0, 119).Draw(t, "seconds up"))*time.Second)
		}
		look(state.Healthy, 2*time.Minute)
		look(state.Healthy, time.Hour)
		if len(sent) != 2 || sent[1] != AlertRecovered {
			t.Fatalf("sent %v", sent)
		}
	})
}
