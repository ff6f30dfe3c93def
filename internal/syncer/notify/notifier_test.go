package notify

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/jobctl/jobctl/internal/policy"
)

// exchange tells the notices to a receiver that gives the statuses in turn and
// then 200. It returns what arrived, and the log.
func exchange(t *testing.T, statuses []int, notices ...Notice) (got []message, log string) {
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var m message
		if err := json.NewDecoder(r.Body).Decode(&m); err != nil || r.Header.Get("Content-Type") != "application/json" {
			t.Errorf("not JSON: %v", err)
		}
		if got = append(got, m); len(got) <= len(statuses) {
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(statuses[len(got)-1])
		}
	}))
	var logged strings.Builder
	n, err := New(receiver.URL+"/hooks/s3cret", slog.New(slog.NewTextHandler(&logged, nil)))
	if err != nil {
		t.Fatal(err)
	}
	for _, notice := range notices {
		n.Tell(notice)
	}
	n.Close()
	n.Run(t.Context())
	receiver.Close()
	return got, logged.String()
}

func web(kind policy.Alert, episode string) Notice {
	return Notice{Kind: kind, Topic: Topic{Namespace: "default", Job: "web"}, Episode: episode}
}

func TestEachChangeIsToldOnce(t *testing.T) {
	ok := web(policy.AlertRecovered, "")
	for name, tc := range map[string]struct {
		in   []Notice
		want []policy.Alert
	}{
		"a healthy job":         {[]Notice{ok, ok}, nil},
		"a failure":             {[]Notice{web(policy.AlertFailed, "a"), web(policy.AlertFailed, "a"), ok, ok}, []policy.Alert{policy.AlertFailed, policy.AlertRecovered}},
		"another spec fails":    {[]Notice{web(policy.AlertFailed, "a"), web(policy.AlertFailed, "b")}, []policy.Alert{policy.AlertFailed, policy.AlertFailed}},
		"it fails again":        {[]Notice{web(policy.AlertFailed, "a"), ok, web(policy.AlertFailed, "a")}, []policy.Alert{policy.AlertFailed, policy.AlertRecovered, policy.AlertFailed}},
		"a promotion":           {[]Notice{web(policy.AlertAwaitingPromotion, "a"), web(policy.AlertAwaitingPromotion, "a"), ok}, []policy.Alert{policy.AlertAwaitingPromotion}},
		"a fix with canaries":   {[]Notice{web(policy.AlertFailed, "a"), web(policy.AlertAwaitingPromotion, "b"), ok}, []policy.Alert{policy.AlertFailed, policy.AlertAwaitingPromotion, policy.AlertRecovered}},
		"two troubles at once":  {[]Notice{web(policy.AlertFailed, "a"), web(policy.AlertHealExhausted, ""), web(policy.AlertFailed, "a"), ok}, []policy.Alert{policy.AlertFailed, policy.AlertHealExhausted, policy.AlertRecovered}},
		"it leaves and returns": {[]Notice{web(policy.AlertFailed, "a"), web(policy.AlertGone, ""), ok, web(policy.AlertFailed, "a")}, []policy.Alert{policy.AlertFailed, policy.AlertFailed}},
		"two subjects":          {[]Notice{web(policy.AlertFailed, ""), {Kind: policy.AlertFailed, Topic: Topic{Subject: "Git"}}, {Kind: policy.AlertRecovered, Topic: Topic{Subject: "Nomad"}}}, []policy.Alert{policy.AlertFailed, policy.AlertFailed}},
	} {
		messages, _ := exchange(t, nil, tc.in...)
		var got []policy.Alert
		for _, m := range messages {
			got = append(got, m.Kind)
		}
		if !slices.Equal(got, tc.want) {
			t.Errorf("%s: got %v, want %v", name, got, tc.want)
		}
	}
}

func TestTextCannotMentionOrLeaveItsCode(t *testing.T) {
	got := Notice{
		Kind: policy.AlertFailed, Project: "shop", Topic: Topic{Namespace: "default", Job: "`@all\n"}, Commit: "0123456789abcdef",
		Reason: "exit 1\n```\n<!channel> \x1b[2J",
	}.message().Text
	want := "`default/'@all\\n` failed in `shop` at `0123456`\n```\nexit 1\n'''\n‹!channel> \\x1b[2J\n```"
	if got != want {
		t.Errorf("got %q\nwant %q", got, want)
	}
	if long := (Notice{Topic: Topic{Subject: strings.Repeat("é", 9000)}, Reason: strings.Repeat("é", 9000)}).message(); len([]rune(long.Text)) > 4000 {
		t.Errorf("%d characters", len([]rune(long.Text)))
	}
}

func TestOnlyAPassingFaultIsTriedAgain(t *testing.T) {
	for status, want := range map[int]int{429: 2, 503: 2, 404: 1, 302: 1} {
		got, log := exchange(t, []int{status}, web(policy.AlertFailed, ""))
		if len(got) != want || strings.Contains(log, "not delivered") != (want == 1) {
			t.Errorf("%d: %d posts, want %d; log %q", status, len(got), want, log)
		}
	}
}

func TestASilentReceiverDelaysNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	reached := make(chan struct{})
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		close(reached)
		<-ctx.Done()
		panic(http.ErrAbortHandler)
	}))
	defer receiver.Close()
	var log strings.Builder
	n, _ := New(receiver.URL+"/hooks/s3cret", slog.New(slog.NewTextHandler(&log, nil)))
	done := make(chan struct{})
	go func() { n.Run(ctx); close(done) }()

	n.Tell(web(policy.AlertFailed, "first"))
	<-reached
	for i := range queueSize + 1 {
		n.Tell(web(policy.AlertFailed, strings.Repeat("x", i+1)))
	}
	cancel()
	n.Close()
	<-done
	if got := log.String(); strings.Count(got, "dropped") != 1 || !strings.Contains(got, "not delivered") || strings.Contains(got, "s3cret") {
		t.Errorf("log: %s", got)
	}
}

func TestABadAddressIsNotRepeated(t *testing.T) {
	for _, address := range []string{"hooks.example.com/s3cret", "ftp://example.com/s3cret", "https://example.com/%s3cret"} {
		if _, err := New(address, slog.Default()); err == nil || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s: got %v", address, err)
		}
	}
}
