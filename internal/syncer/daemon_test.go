package syncer

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/lab"
	"github.com/jobctl/jobctl/internal/source/git"
)

func daemonOptions(t *testing.T) (Options, *lab.Cluster) {
	c, repo := lab.SharedWith(t, lab.Options{}), lab.NewRepo(t)
	repo.WriteJob(lab.Job{ID: "web", Namespace: c.Namespace, Count: lab.Zero})
	pushed(repo)
	return Options{
		Git: git.Options{Repo: repo.Origin, Ref: "main"}, Load: load, Nomad: c.API, Interval: time.Second,
		Timeout: func(...*diff.Job) time.Duration { return 0 }, Log: slog.New(slog.DiscardHandler),
	}, c
}

func TestAPanicInALoadOrARunIsSurvived(t *testing.T) {
	t.Parallel()
	o, c := daemonOptions(t)
	var loads, runs atomic.Int32
	o.Load = func(s *git.Snapshot) (diff.Source, error) {
		if loads.Add(1) == 1 {
			panic("in a load")
		}
		return load(s)
	}
	o.Timeout = func(...*diff.Job) time.Duration {
		if runs.Add(1) == 1 {
			panic("in a run")
		}
		return 0
	}
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error, 1)
	go func() { ended <- Run(ctx, o) }()
	lab.Eventually(t, "web is registered", func() bool { return c.Job(t, "web") != nil })
	stop()
	lab.Must(t, <-ended)
}

// panicAt is a log that panics at each line with this text.
type panicAt string

func (text panicAt) Write(line []byte) (int, error) {
	if strings.Contains(string(line), string(text)) {
		panic("in the log")
	}
	return len(line), nil
}

func TestAPanicInAPartOfTheDaemonEndsItWithAnError(t *testing.T) {
	t.Parallel()
	for part, breakIt := range map[string]func(*testing.T, *Options){
		"the loop, during a run": func(_ *testing.T, o *Options) { o.Log = NewLogger(panicAt("kind=submitted"), false, false) },
		"the server": func(t *testing.T, o *Options) {
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			lab.Must(t, err)
			t.Cleanup(func() { _ = listener.Close() })
			o.Listener, o.Log = listener, NewLogger(panicAt("listening"), false, false)
		},
		"the notifier": func(t *testing.T, o *Options) {
			receiver := httptest.NewServer(http.NotFoundHandler())
			t.Cleanup(receiver.Close)
			o.Load = func(*git.Snapshot) (diff.Source, error) { return diff.Source{}, errors.New("unloadable") }
			o.NotifyURL, o.Log = receiver.URL, NewLogger(panicAt("not delivered"), false, false)
		},
	} {
		t.Run(part, func(t *testing.T) {
			t.Parallel()
			o, _ := daemonOptions(t)
			breakIt(t, &o)
			ctx, stop := context.WithTimeout(t.Context(), lab.Patience)
			defer stop()
			if err := Run(ctx, o); !strings.Contains(errorText(err), "in the log") {
				t.Errorf("got %v", err)
			}
		})
	}
}
