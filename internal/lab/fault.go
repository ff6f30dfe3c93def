package lab

import (
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
)

// A Request is one call that reached a [Proxy].
type Request struct {
	Method, Path string
	Query        url.Values
	Body         []byte
	Time         time.Time
}

func (r Request) String() string { return r.Method + " " + r.Path }

// A Matcher selects requests.
type Matcher func(Request) bool

var dryRun = regexp.MustCompile(`^/v1/(job/.+/plan|jobs/parse|jobs/statuses|validate/job|search.*)$`)

// Writes matches requests that can change the cluster. A plan is a PUT, and is not one.
func Writes(r Request) bool { return r.Method != http.MethodGet && !dryRun.MatchString(r.Path) }

// JobWrites matches writes other than those to Variables.
func JobWrites(r Request) bool { return Writes(r) && !strings.HasPrefix(r.Path, "/v1/var/") }

// Route matches a regular expression against the method and path, as in "PUT /v1/jobs".
func Route(pattern string) Matcher {
	route := regexp.MustCompile(pattern)
	return func(r Request) bool { return route.MatchString(r.String()) }
}

// A Fault is what a [Proxy] does to some requests.
type Fault struct {
	// Match selects the requests; nil selects all.
	Match Matcher
	// Skip lets that many pass first. Times ends the fault after that many; 0 is never.
	Skip, Times int

	// Before runs, and Delay passes, while the request is held back from Nomad.
	Before func(Request)
	Delay  time.Duration
	// Cut closes the connection, and Status answers with that code; 200 has no body. Nomad sees nothing.
	Cut    bool
	Status int
	// After runs when Nomad has answered, while the reply is held back.
	After func(Request)
	// Rewrite changes the body of that reply, to show what only another version of Nomad says.
	Rewrite func(body []byte) []byte
	// LoseReply closes the connection in place of the reply.
	LoseReply bool
}

type activeFault struct {
	Fault
	seen int
}

// Inject adds a fault, and returns a function that removes it. Where several
// are due for one request, the first added applies.
func (p *Proxy) Inject(f Fault) (remove func()) {
	added := &activeFault{Fault: f}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.faults = append(p.faults, added)
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.faults = slices.DeleteFunc(p.faults, func(f *activeFault) bool { return f == added })
	}
}

// AfterWrite calls hook once Nomad has made the nth write from now, counting
// from 1, and before its sender learns of it.
func (p *Proxy) AfterWrite(n int, hook func()) {
	p.Inject(Fault{Match: Writes, Skip: n - 1, Times: 1, After: func(Request) { hook() }})
}

// admit records a request and returns the fault that is due, or the zero one.
func (p *Proxy) admit(r Request) Fault {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.requests = append(p.requests, r)
	var due Fault
	for _, f := range slices.Backward(p.faults) {
		if f.Match != nil && !f.Match(r) {
			continue
		}
		f.seen++
		if f.seen > f.Skip && (f.Times == 0 || f.seen <= f.Skip+f.Times) {
			due = f.Fault
		}
	}
	return due
}
