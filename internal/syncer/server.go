package syncer

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/jobctl/jobctl/internal/syncer/webhook"
)

// The loop is stuck when it has missed this many heartbeats.
const missedHeartbeats = 4

func (l *loop) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		check(w, time.Since(l.status.Load().Time) < missedHeartbeats*heartbeat, "the loop is stuck")
	})
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		s := l.status.Load()
		check(w, s.Ready, cmp.Or(s.NomadError, s.GitError, "no commit has been compared with the cluster yet"))
	})
	mux.HandleFunc("GET /status", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(l.status.Load()) // the client has gone
	})
	mux.Handle("GET /metrics", promhttp.HandlerFor(l.metrics.registry, promhttp.HandlerOpts{}))
	if l.o.WebhookSecret != nil {
		mux.Handle("POST /webhook", webhook.Handler{Secret: l.o.WebhookSecret, Done: l.onWebhook})
	}
	return mux
}

func check(w http.ResponseWriter, ok bool, otherwise string) {
	if !ok {
		http.Error(w, otherwise, http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}

func (l *loop) onWebhook(result webhook.Result) {
	l.metrics.webhooks.WithLabelValues(string(result)).Inc()
	if result == webhook.Accepted {
		l.git.wake()
		return
	}
	// Anyone can send these, so they must not be able to fill the log.
	l.refusals.Do(func() { l.o.Log.Warn("webhook refused", "result", result) })
}

func serve(ctx context.Context, listener net.Listener, routes http.Handler, log *slog.Logger) error {
	server := &http.Server{
		Handler:           routes,
		ReadHeaderTimeout: 5 * time.Second,
		ReadTimeout:       30 * time.Second,
		WriteTimeout:      40 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	log.Info("listening", "address", listener.Addr().String())
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return fmt.Errorf("serving %s: %w", listener.Addr(), err)
	}
	return nil
}
