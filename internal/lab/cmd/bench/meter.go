package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A meter is a proxy that counts what a program asks of Nomad. The lab's own proxy
// keeps every request, and a child's peak memory starts from this process's.
type meter struct {
	server    *httptest.Server
	transport *http.Transport

	mu      sync.Mutex
	open    int
	counted traffic
}

// traffic is what passed a meter.
type traffic struct {
	usage
	routes map[string]usage
	// refused counts the answers 429, and connections the most that were open at once.
	refused, connections int
}

type usage struct {
	requests int
	// bytes is the size of the answers before compression, which is what both ends have to work through.
	bytes int
}

func (u usage) plus(more usage) usage { return usage{u.requests + more.requests, u.bytes + more.bytes} }
func (u usage) megabytes() float64    { return float64(u.bytes) / 1e6 }

func startMeter(address string) (*meter, error) {
	target, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	// As many connections go on as come in, so that Nomad's limit applies to the program.
	m := &meter{transport: &http.Transport{MaxIdleConnsPerHost: 1000}}
	m.reset()
	m.server = httptest.NewUnstartedServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			m.add(route(r.In), usage{requests: 1})
			r.SetURL(target)
			// The transport then asks for gzip itself, and unpacks the answer.
			r.Out.Header.Del("Accept-Encoding")
		},
		Transport:      m.transport,
		ModifyResponse: m.onAnswer,
		ErrorLog:       log.New(io.Discard, "", 0), // it would report each blocking query that is given up
	})
	m.server.Config.ConnState = m.onConnection
	m.server.Start()
	return m, nil
}

func (m *meter) close() {
	m.server.Close()
	m.transport.CloseIdleConnections()
}

// env leads a program through the meter.
func (m *meter) env() string { return "NOMAD_ADDR=" + m.server.URL }

// reset returns the traffic since the last reset.
func (m *meter) reset() traffic {
	m.mu.Lock()
	defer m.mu.Unlock()
	counted := m.counted
	m.counted = traffic{routes: map[string]usage{}, connections: m.open}
	return counted
}

func (m *meter) add(route string, more usage) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.counted.usage = m.counted.plus(more)
	m.counted.routes[route] = m.counted.routes[route].plus(more)
}

func (m *meter) onConnection(_ net.Conn, state http.ConnState) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch state {
	case http.StateNew:
		m.open++
	case http.StateClosed:
		m.open--
	default:
	}
	m.counted.connections = max(m.counted.connections, m.open)
}

func (m *meter) onAnswer(r *http.Response) error {
	r.Body = meteredBody{r.Body, m, route(r.Request)}
	if r.StatusCode == http.StatusTooManyRequests {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.counted.refused++
	}
	return nil
}

// A meteredBody counts bytes as they pass, so that a stream counts before it ends.
type meteredBody struct {
	io.ReadCloser
	meter *meter
	route string
}

func (b meteredBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.meter.add(b.route, usage{bytes: n})
	return n, err
}

var (
	idInPath       = regexp.MustCompile(`^(/v1/(?:job|allocation|evaluation|node|namespace|client/allocation|deployment(?:/[a-z-]+)?))/[^/]+`)
	variableInPath = regexp.MustCompile(`^(/v1/var/[^/]+/[^/]+)/.*`)
)

// route names a kind of request, whatever job or allocation it is about.
func route(r *http.Request) string {
	path := idInPath.ReplaceAllString(r.URL.EscapedPath(), "$1/*")
	path = variableInPath.ReplaceAllString(path, "$1/*")
	if r.URL.Query().Has("index") {
		path += " (blocking)"
	}
	return r.Method + " " + path
}

// byRoute lists the routes, the busiest first.
func (t traffic) byRoute() string {
	routes := slices.SortedFunc(maps.Keys(t.routes), func(a, b string) int {
		return cmp.Or(t.routes[b].requests-t.routes[a].requests, cmp.Compare(a, b))
	})
	var text strings.Builder
	for _, route := range routes {
		fmt.Fprintf(&text, "%8d %9.3f MB  %s\n", t.routes[route].requests, t.routes[route].megabytes(), route)
	}
	return text.String()
}

// metered runs a command through a meter of its own.
func (b *bench) metered(ctx context.Context, c command) (traffic, error) {
	m, err := startMeter(b.cluster.Addr)
	if err != nil {
		return traffic{}, err
	}
	defer m.close()
	c.env = append(c.env, m.env())
	_, err = c.run(ctx)
	counted := m.reset()
	b.printRoutes(c.args[1], counted)
	return counted, err
}

func (b *bench) printRoutes(title string, t traffic) {
	if b.routes {
		fmt.Fprintf(os.Stderr, "\n%s: %d requests, %.1f MB, up to %d connections\n%s\n", title, t.requests, t.megabytes(), t.connections, t.byRoute())
	}
}
