package nomad

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/hashicorp/nomad/api"
)

// maxConnections serve the requests that are answered at once. With the five lists of a feed,
// seven runs fit into the 100 connections that an agent allows one address.
const maxConnections = 8

// A TokenSource gives the ACL token for one request.
type TokenSource func(context.Context) (string, error)

// Connect returns a client that keeps to a bounded pool of connections. If token
// is not nil, it is asked before each request and beats config.SecretID.
func Connect(config api.Config, token TokenSource) (*api.Client, error) {
	address, err := url.Parse(config.Address)
	if err != nil || (address.Scheme != "http" && address.Scheme != "https" && address.Scheme != "unix") {
		return nil, fmt.Errorf("the Nomad address must start with http://, https:// or unix://; check NOMAD_ADDR and --address")
	}
	dialer := &net.Dialer{Timeout: 4 * time.Second, KeepAlive: 15 * time.Second}
	transport := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         dialer.DialContext,
		TLSClientConfig:     &tls.Config{MinVersion: tls.VersionTLS12},
		TLSHandshakeTimeout: 4 * time.Second,
		MaxConnsPerHost:     maxConnections,
		MaxIdleConnsPerHost: maxConnections,
		IdleConnTimeout:     30 * time.Second,
	}
	if address.Scheme == "unix" {
		transport.Proxy = nil
		transport.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) {
			return dialer.DialContext(ctx, "unix", address.Path)
		}
	}
	config.HttpClient = &http.Client{Transport: transport}
	if err := api.ConfigureTLS(config.HttpClient, config.TLSConfig); err != nil {
		return nil, fmt.Errorf("setting up TLS for Nomad: %w; check NOMAD_CACERT, NOMAD_CLIENT_CERT and NOMAD_CLIENT_KEY", err)
	}
	lasting := transport.Clone()
	lasting.MaxConnsPerHost = 0
	config.HttpClient.Transport = &headers{next: pools{brief: transport, lasting: lasting}, token: token, local: isLocal(address)}
	return api.NewClient(&config)
}

func isLocal(address *url.URL) bool {
	return address.Scheme == "unix" || address.Hostname() == "localhost" || net.ParseIP(address.Hostname()).IsLoopback()
}

// pools keeps blocking queries and followed logs from taking the connections of other requests.
type pools struct{ brief, lasting http.RoundTripper }

func (p pools) RoundTrip(req *http.Request) (*http.Response, error) {
	if query := req.URL.Query(); query.Has("index") || query.Get("follow") == "true" {
		return p.lasting.RoundTrip(req)
	}
	return p.brief.RoundTrip(req)
}

type headers struct {
	next  http.RoundTripper
	token TokenSource
	local bool
}

func (h *headers) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	if h.local {
		// Compression only costs time where there is no network.
		req.Header.Set("Accept-Encoding", "identity")
	}
	if h.token != nil {
		token, err := h.token(req.Context())
		if err != nil {
			return nil, &tokenError{err}
		}
		req.Header.Set("X-Nomad-Token", token)
	}
	return h.next.RoundTrip(req)
}

type tokenError struct{ error }

func (e *tokenError) Unwrap() error { return e.error }
