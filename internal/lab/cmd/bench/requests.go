package main

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
)

// requests runs a command once more, through a proxy that counts. The lab's own proxy
// keeps every request, and a child's peak memory starts from this process's.
func (b *bench) requests(ctx context.Context, c command) (all, refused int64, err error) {
	target, err := url.Parse(b.cluster.Addr)
	if err != nil {
		return 0, 0, err
	}
	var answers, refusals atomic.Int64
	// As many connections go on as come in, so that Nomad's limit applies to the command.
	transport := &http.Transport{MaxIdleConnsPerHost: 1000}
	defer transport.CloseIdleConnections()
	proxy := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }, Transport: transport,
		ModifyResponse: func(r *http.Response) error {
			if answers.Add(1); r.StatusCode == http.StatusTooManyRequests {
				refusals.Add(1)
			}
			return nil
		},
	})
	defer proxy.Close()
	c.env = append(c.env, "NOMAD_ADDR="+proxy.URL)
	_, err = c.run(ctx)
	return answers.Load(), refusals.Load(), err
}
