package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/jobctl/jobctl/internal/policy"
)

const (
	queueSize   = 1024
	postTimeout = 10 * time.Second
	maxTries    = 6
)

// Notifier sends notices in order. A nil Notifier sends nothing.
type Notifier struct {
	url    string
	log    *slog.Logger
	client *http.Client
	queue  chan queued

	mu     sync.Mutex
	shared *sharedMemory // nil unless Share was called
	told   memory
}

type queued struct {
	Notice
	news   bool // otherwise it only ends a topic
	shared *sharedMemory
}

// New returns a Notifier that posts to address while Run runs, or nil for "".
func New(address string, log *slog.Logger) (*Notifier, error) {
	if address == "" {
		return nil, nil
	}
	// The address is a credential, so no message repeats it.
	if u, err := url.Parse(address); err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Host == "" {
		return nil, errors.New("--notify-url must be an http:// or https:// URL")
	}
	return &Notifier{
		url: address, log: log, queue: make(chan queued, queueSize), told: memory{},
		client: &http.Client{
			Timeout: postTimeout,
			// Following a redirect would turn the POST into a GET and lose it silently.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}, nil
}

// Tell queues a notice if it changes what was told.
func (n *Notifier) Tell(notice Notice) {
	if n == nil {
		return
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	changed, news := n.told.note(notice)
	if !changed {
		return
	}
	n.enqueue(queued{notice, news, n.shared})
}

// Announce queues a notice of something that is over, and so is not remembered.
func (n *Notifier) Announce(notice Notice) {
	if n != nil {
		n.enqueue(queued{Notice: notice, news: true})
	}
}

func (n *Notifier) enqueue(q queued) {
	select {
	case n.queue <- q:
	default:
		n.log.Warn("notification dropped: the receiver is too slow", "event", q.Kind, "job", q.Job)
	}
}

// Open returns the topics whose trouble was told and has not ended.
func (n *Notifier) Open() []Topic {
	if n == nil {
		return nil
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Collect(maps.Keys(n.told))
}

// Episode returns the episode of an alert that is open on the topic, or "".
func (n *Notifier) Episode(topic Topic, alert policy.Alert) string {
	if n == nil {
		return ""
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.told[topic][alert]
}

// Run posts notices, and returns after Close. Once ctx ends it drops the rest.
func (n *Notifier) Run(ctx context.Context) {
	if n == nil {
		return
	}
	for q := range n.queue {
		if ctx.Err() == nil && n.claim(ctx, q) {
			n.deliver(ctx, q.Notice)
		}
	}
}

// Close says that Tell will not be called again.
func (n *Notifier) Close() {
	if n != nil {
		close(n.queue)
	}
}

func (n *Notifier) deliver(ctx context.Context, notice Notice) {
	_, err := backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, n.post(ctx, notice) }, backoff.WithMaxTries(maxTries))
	if err != nil {
		n.log.Warn("notification not delivered", "event", notice.Kind, "job", notice.Job, "error", err)
	}
}

func (n *Notifier) post(ctx context.Context, notice Notice) error {
	body, err := json.Marshal(notice.message())
	if err != nil {
		return backoff.Permanent(err)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, n.url, bytes.NewReader(body))
	if err != nil {
		return backoff.Permanent(errors.Unwrap(err))
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := n.client.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		// A receiver that is only slow may have posted it, and must not do so twice.
		if failed.Timeout() {
			return backoff.Permanent(failed.Err)
		}
		return failed.Err
	}
	defer response.Body.Close()

	refused := fmt.Errorf("the receiver answered %d", response.StatusCode)
	switch status := response.StatusCode; {
	case status < http.StatusMultipleChoices:
		return nil
	case status == http.StatusTooManyRequests:
		if seconds, err := strconv.Atoi(response.Header.Get("Retry-After")); err == nil {
			return errors.Join(refused, backoff.RetryAfter(seconds))
		}
		return refused
	case status >= http.StatusInternalServerError:
		return refused
	}
	return backoff.Permanent(refused)
}
