package nomad

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/cluster/cache"
	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/release"
	"github.com/jobctl/jobctl/internal/text/redact"
)

// AllNamespaces stands for every namespace in a list.
const AllNamespaces = "*"

const (
	// A cluster that never answered is most likely the wrong address, so say so soon.
	firstPatience = 2 * time.Second
	// Patience is what one that has answered gets: the time for a restart or an election.
	Patience = 90 * time.Second

	firstTimeout   = 8 * time.Second
	requestTimeout = 30 * time.Second

	serverErrorTries = 8
	// A server that has just restarted refuses every token until it has replayed its log.
	replayTime = 5 * time.Second
)

// A Client makes requests. It is safe for concurrent use.
type Client struct {
	// Values holds what is known of Variables' values, since tasks may print them.
	Values redact.Values

	api      *api.Client
	answered atomic.Bool
	// recovering lasts from an outage to the first answer that is not a refusal of the token.
	recovering atomic.Bool
	servers    cache.Map[string, release.Servers] // by region
}

// New wraps a client of the api package.
func New(client *api.Client) *Client {
	return &Client{api: client}
}

// Address returns the agent's address, without a password.
func (c *Client) Address() string {
	address, err := url.Parse(c.api.Address())
	if err != nil {
		return "the configured address"
	}
	address.User = nil
	return address.String()
}

// once makes one attempt, which may block for wait.
func (c *Client) once(ctx context.Context, doing string, wait time.Duration, call func(context.Context) error) error {
	timeout := firstTimeout
	if c.answered.Load() {
		timeout = requestTimeout
	}
	// Nomad adds up to a sixteenth to a blocking query's wait.
	attempt, cancel := context.WithTimeout(ctx, timeout+wait+wait/16)
	defer cancel()
	err := call(attempt)
	if err != nil {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		err = c.explain(doing, err)
	}
	if !errors.Is(err, ErrUnavailable) || errors.Is(err, errBusy) {
		c.answered.Store(true)
	}
	if !errors.Is(err, ErrForbidden) {
		c.recovering.Store(errors.Is(err, ErrUnavailable))
	}
	return err
}

// retry repeats a read or a check-and-set through an outage.
func (c *Client) retry(ctx context.Context, doing string, call func(context.Context) error) error {
	pauses := &backoff.ExponentialBackOff{InitialInterval: 50 * time.Millisecond, RandomizationFactor: 0.5, Multiplier: 2, MaxInterval: time.Second}
	var refused time.Time
	for began, serverErrors := time.Now(), 0; ; {
		recovering := c.recovering.Load()
		err := c.once(ctx, doing, 0, call)
		switch {
		case errors.Is(err, ErrForbidden) && recovering:
			refused = cmp.Or(refused, time.Now())
			if time.Since(refused) > replayTime {
				c.recovering.Store(false)
				return err
			}
		case errors.Is(err, errServer):
			serverErrors++
		case !errors.Is(err, ErrUnavailable):
			return err
		}
		if serverErrors == serverErrorTries || time.Since(began) > c.patience() {
			return err
		}
		if err := Sleep(ctx, pauses.NextBackOff()); err != nil {
			return err
		}
	}
}

func (c *Client) patience() time.Duration {
	if c.answered.Load() {
		return Patience
	}
	return firstPatience
}

func queryIn(ctx context.Context, s job.Scope) *api.QueryOptions {
	return (&api.QueryOptions{Region: s.Region, Namespace: s.Namespace}).WithContext(ctx)
}

func writeIn(ctx context.Context, s job.Scope) *api.WriteOptions {
	return (&api.WriteOptions{Region: s.Region, Namespace: s.Namespace}).WithContext(ctx)
}

// get reads one endpoint into a T and returns its index.
func get[T any](ctx context.Context, c *Client, doing string, s job.Scope, path string) (T, uint64, error) {
	return getAfter[T](ctx, c, doing, s, path, 0)
}

// longPoll is how long a blocking list waits for a change.
const longPoll = 5 * time.Minute

// getAfter is get, but with after > 0 it blocks until the index passes that, and
// reports an outage at once.
func getAfter[T any](ctx context.Context, c *Client, doing string, s job.Scope, path string, after uint64) (out T, index uint64, err error) {
	call := func(ctx context.Context) error {
		var fresh T
		q := queryIn(ctx, s)
		if after > 0 {
			q.WaitIndex, q.WaitTime = after, longPoll
		}
		meta, err := c.api.Raw().Query(path, &fresh, q)
		if err == nil {
			out, index = fresh, meta.LastIndex
		}
		return err
	}
	if after > 0 {
		err = c.once(ctx, doing, longPoll, call)
	} else {
		err = c.retry(ctx, doing, call)
	}
	return out, index, err
}

// Sleep waits for d, or until ctx ends.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
