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

func web(kind Kind, episode string) Notice {
	return Notice{Kind: kind, Topic: Topic{Namespace: "default", Job: "web"}, Episode: episode}
}

func TestEachChangeIsToldOnce(t *testing.T) {
	ok := web(Recovered, "")
	for name, tc := range map[string]struct {
		in   []Notice
		want []Kind
	}{
		"a healthy job":         {[]Notice{ok, ok}, nil},
		"a failure":             {[]Notice{web(Failed, "a"), web(Failed, "a"), ok, ok}, []Kind{Failed, Recovered}},
		"another spec fails":    {[]Notice{web(Failed, "a"), web(Failed, "b")}, []Kind{Failed, Failed}},
		"it fails again":        {[]Notice{web(Failed, "a"), ok, web(Failed, "a")}, []Kind{Failed, Recovered, Failed}},
		"a promotion":           {[]Notice{web(AwaitingPromotion, "a"), web(AwaitingPromotion, "a"), ok}, []Kind{AwaitingPromotion}},
		"a fix with canaries":   {[]Notice{web(Failed, "a"), web(AwaitingPromotion, "b"), ok}, []Kind{Failed, AwaitingPromotion, Recovered}},
		"two troubles at once":  {[]Notice{web(Failed, "a"), web(HealExhausted, ""), web(Failed, "a"), ok}, []Kind{Failed, HealExhausted, Recovered}},
		"it leaves and returns": {[]Notice{web(Failed, "a"), web(Gone, ""), ok, web(Failed, "a")}, []Kind{Failed, Failed}},
		"two subjects":          {[]Notice{web(Failed, ""), {Kind: Failed, Topic: Topic{Subject: "Git"}}, {Kind: Recovered, Topic: Topic{Subject: "Nomad"}}}, []Kind{Failed, Failed}},
	} {
		messages, _ := exchange(t, nil, tc.in...)
		var got []Kind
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
		Kind: Failed, Project: "shop", Topic: Topic{Namespace: "default", Job: "`@all\n"}, Commit: "0123456789abcdef",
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
		got, log := exchange(t, []int{status}, web(Failed, ""))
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

	n.Tell(web(Failed, ""))
	<-reached
	for i := range queueSize + 1 {
		n.Tell(web(Failed, strings.Repeat("x", i+1)))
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
