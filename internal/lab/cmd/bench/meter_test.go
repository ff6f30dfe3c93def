package main

import (
	"compress/gzip"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/jobctl/jobctl/internal/lab"
)

func TestMeterCountsRequestsUnpackedBytesAndConnections(t *testing.T) {
	const size = 50_000
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		packed := gzip.NewWriter(w)
		_, _ = packed.Write(make([]byte, size))
		_ = packed.Close()
	}))
	defer server.Close()
	m, err := startMeter(server.URL)
	lab.Must(t, err)
	defer m.close()

	for _, path := range []string{"/v1/job/web/allocations", "/v1/job/a%2Fb/allocations", "/v1/jobs?index=7"} {
		// A transport of its own keeps each request's connection open.
		client := &http.Client{Transport: &http.Transport{}}
		answer, err := client.Get(m.server.URL + path)
		lab.Must(t, err)
		_, err = io.Copy(io.Discard, answer.Body)
		lab.Must(t, err)
		lab.Must(t, answer.Body.Close())
	}

	got := m.reset()
	routes := map[string]usage{"GET /v1/job/*/allocations": {2, 2 * size}, "GET /v1/jobs (blocking)": {1, size}}
	if !maps.Equal(got.routes, routes) || got.usage != (usage{3, 3 * size}) || got.connections != 3 {
		t.Errorf("counted %+v", got)
	}
	if after := m.reset(); after.requests != 0 || after.connections != 3 {
		t.Errorf("after a reset: %+v, want no requests and the 3 open connections", after)
	}
}
