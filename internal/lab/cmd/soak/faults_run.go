package main

import (
	"fmt"
	"net/http"
	"sync"
	"syscall"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

var signals = map[faultKind]syscall.Signal{
	jobctlKilled: syscall.SIGKILL, killedAtWrite: syscall.SIGKILL, jobctlStopped: syscall.SIGTERM, jobctlFrozen: syscall.SIGSTOP,
}

func (w *world) recordOn(c *child, kind faultKind, detail string) {
	w.record(fault{kind: kind, detail: fmt.Sprintf("run %d %s", c.number, detail)})
}

func (w *world) signal(c *child, kind faultKind) {
	if c.signal(signals[kind]) {
		w.recordOn(c, kind, "")
	}
}

// freezeLength is sometimes longer than a lease lasts.
func (w *world) freezeLength() time.Duration {
	if w.oneIn(4) {
		return between(w.random, 16, 20)
	}
	return between(w.random, 1, 5)
}

func (w *world) freeze(c *child, length time.Duration) {
	w.signal(c, jobctlFrozen)
	time.AfterFunc(length, func() { c.signal(syscall.SIGCONT) })
}

// someRun returns a run that is under way, or nil. One in four is a daemon.
func (w *world) someRun() *child {
	runs := w.children()
	if w.oneIn(4) {
		runs = runs[len(w.pipelines):]
	} else {
		runs = w.pipelines
	}
	if len(runs) == 0 {
		return nil
	}
	return pick(w.random, runs)
}

func (w *world) signalRun(job) error {
	c, kind := w.someRun(), pick(w.random, []faultKind{jobctlKilled, jobctlStopped, jobctlFrozen})
	switch {
	case c == nil:
	case kind == jobctlFrozen:
		w.freeze(c, w.freezeLength())
	default:
		w.signal(c, kind)
	}
	return nil
}

func (w *world) troubleRun(job) error {
	if c := w.someRun(); c != nil {
		return w.trouble(c)
	}
	return nil
}

// trouble lays a fault in the way of a run's next requests. It counts once, and only if it meets one.
func (w *world) trouble(c *child) error {
	f := lab.Fault{Skip: w.random.IntN(12), Times: 1 + w.random.IntN(3)}
	atWrite := lab.Fault{Match: lab.Writes, Skip: w.random.IntN(4), Times: 1}
	if w.oneIn(2) {
		atWrite.Match, atWrite.Skip = lab.JobWrites, 0
	}
	if w.oneIn(4) {
		f = atWrite
	}
	counts := func(kind faultKind) func(lab.Request) {
		var once sync.Once
		return func(r lab.Request) { once.Do(func() { w.recordOn(c, kind, r.String()) }) }
	}
	switch w.random.IntN(12) {
	case 0, 1, 2:
		f = atWrite
		f.After = func(lab.Request) { w.signal(c, killedAtWrite) }
	case 3:
		length := w.freezeLength()
		f = atWrite
		f.After = func(lab.Request) { w.freeze(c, length) }
	case 4, 5, 6:
		f = atWrite
		f.LoseReply, f.After = true, counts(replyLost)
	case 7:
		statuses := []int{http.StatusInternalServerError, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusNotFound}
		f.Status, f.Before = pick(w.random, statuses), counts(errorStatus)
	case 8:
		f.Status, f.Before = http.StatusTooManyRequests, counts(rateLimited)
	case 9:
		f.Delay, f.Before = between(w.random, 1, 3), counts(requestDelayed)
	case 10:
		count := counts(connectionCut)
		f.Cut = true
		f.Before = func(r lab.Request) {
			count(r)
			c.proxy.CutConnections()
		}
	default:
		return w.expireToken(c)
	}
	c.proxy.Inject(f)
	return nil
}

// expireToken gives a run a token with a second to live, and a good one some seconds later.
func (w *world) expireToken(c *child) error {
	token, _, err := w.cluster.API.ACLTokens().Create(&api.ACLToken{Type: "management", ExpirationTTL: time.Second}, w.briefly(""))
	if err != nil {
		return nil // the server is down
	}
	c.whenRefused(func() { w.recordOn(c, tokenExpired, "") })
	w.after(between(w.random, 4, 8), func() error { return c.useToken(w.cluster.Token) })
	return c.useToken(token.SecretID)
}
