package lab

import (
	"bytes"
	"context"
	"crypto/tls"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/nomad/api"
)

// A Proxy stands before a cluster, records requests and injects faults. It serves plain HTTP.
type Proxy struct {
	Addr string
	// API is the cluster's client, led through the proxy.
	API *api.Client

	cluster  *Cluster
	server   *httptest.Server
	upstream *httputil.ReverseProxy

	mu       sync.Mutex
	requests []Request
	faults   []*activeFault
	onReply  func(Request, int)
}

// requestKey finds the Request in the context of what is sent on to Nomad.
type requestKey struct{}

// Proxy starts a proxy that lasts until the test ends.
func (c *Cluster) Proxy(t testing.TB) *Proxy {
	t.Helper()
	p, err := c.StartProxy()
	Must(t, err)
	t.Cleanup(p.Close)
	return p
}

// StartProxy is [Cluster.Proxy] outside a test.
func (c *Cluster) StartProxy() (*Proxy, error) {
	target, err := url.Parse(c.Addr)
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{MaxIdleConnsPerHost: 32, TLSClientConfig: &tls.Config{MinVersion: tls.VersionTLS12}}
	if err := api.ConfigureTLS(&http.Client{Transport: transport}, c.Config().TLSConfig); err != nil {
		return nil, err
	}
	p := &Proxy{cluster: c, upstream: &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport: transport,
		ErrorLog:  log.New(io.Discard, "", 0),
		// A server that is down should look like one, and not like a 502.
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { cut() },
	}}
	p.upstream.ModifyResponse = p.replied
	p.server = httptest.NewServer(http.HandlerFunc(p.serve))
	p.Addr = p.server.URL
	p.API, err = api.NewClient(p.Config())
	return p, err
}

// Config is [Cluster.Config] through the proxy.
func (p *Proxy) Config() *api.Config {
	config := p.cluster.Config()
	config.Address, config.TLSConfig = p.Addr, &api.TLSConfig{}
	return config
}

// Env is [Cluster.Env] through the proxy.
func (p *Proxy) Env() []string { return environment(p.Config()) }

// Close stops the proxy.
func (p *Proxy) Close() {
	_ = p.server.Config.Close()
	p.upstream.Transport.(*http.Transport).CloseIdleConnections()
}

// CutConnections breaks the connections that are open now, blocking queries included.
func (p *Proxy) CutConnections() { p.server.CloseClientConnections() }

// Requests returns what has arrived, in order, whatever became of it.
func (p *Proxy) Requests() []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.requests)
}

// Matching returns those of the requests that match.
func (p *Proxy) Matching(match Matcher) []Request {
	return slices.DeleteFunc(p.Requests(), func(r Request) bool { return !match(r) })
}

// OnReply calls hook with the status of each of Nomad's own replies, also of one that is then lost.
func (p *Proxy) OnReply(hook func(r Request, status int)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.onReply = hook
}

func (p *Proxy) replied(reply *http.Response) error {
	p.mu.Lock()
	hook := p.onReply
	p.mu.Unlock()
	if hook != nil {
		hook(reply.Request.Context().Value(requestKey{}).(Request), reply.StatusCode)
	}
	return nil
}

// Reset forgets the requests and removes the faults.
func (p *Proxy) Reset() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.requests, p.faults = nil, nil
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		cut()
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	request := Request{Method: r.Method, Path: r.URL.Path, Query: r.URL.Query(), Body: body, Time: time.Now()}
	r = r.WithContext(context.WithValue(r.Context(), requestKey{}, request))
	fault := p.admit(request)
	if fault.Before != nil {
		fault.Before(request)
	}
	time.Sleep(fault.Delay)
	switch {
	case fault.Cut:
		cut()
	case fault.Status == http.StatusOK:
	case fault.Status != 0:
		http.Error(w, http.StatusText(fault.Status), fault.Status)
	case fault.LoseReply || fault.After != nil || fault.Rewrite != nil:
		p.holdReply(w, r, request, fault)
	default:
		p.upstream.ServeHTTP(w, r)
	}
}

// holdReply lets Nomad finish the request before its sender hears anything.
func (p *Proxy) holdReply(w http.ResponseWriter, r *http.Request, request Request, fault Fault) {
	reply := httptest.NewRecorder()
	r.Header.Del("Accept-Encoding") // Rewrite gets plain text.
	p.upstream.ServeHTTP(reply, r)
	if fault.After != nil {
		fault.After(request)
	}
	if fault.LoseReply {
		cut()
	}
	if fault.Rewrite != nil {
		reply.Body = bytes.NewBuffer(fault.Rewrite(reply.Body.Bytes()))
		reply.Header().Del("Content-Length")
	}
	maps.Copy(w.Header(), reply.Header())
	w.WriteHeader(reply.Code)
	_, _ = reply.Body.WriteTo(w)
}

// cut makes net/http close the connection without a reply.
func cut() { panic(http.ErrAbortHandler) }
