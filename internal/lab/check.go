package lab

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/nomad/api"
)

// A Check is an HTTP check that runs once a second.
// The test's process answers it, so it can fail while the tasks run, and pass while they are down.
type Check struct {
	Name string
	// FailWhile makes it fail whenever this file exists. See [Flag].
	FailWhile string
}

const passingPath = "/passing"

// checkServer fails each request whose path names a file. It lasts as long as the process.
var checkServer = sync.OnceValue(func() net.Addr {
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != passingPath && exists(r.URL.Path) {
			http.Error(w, "not ready", http.StatusServiceUnavailable)
		}
	})).Listener.Addr()
})

var notInServiceName = regexp.MustCompile(`[^a-z0-9]+`)

// services returns the group's one service, named JOB-GROUP, or nothing if it has no checks.
func (j Job) services(group string) []*api.Service {
	if len(j.Checks) == 0 {
		return nil
	}
	host, port, _ := net.SplitHostPort(checkServer().String())
	service := &api.Service{
		Name:     notInServiceName.ReplaceAllString(strings.ToLower(j.ID+"-"+group), "-"),
		Provider: "nomad", Address: host, PortLabel: port,
	}
	if j.Consul {
		service.Provider = api.ServiceProviderConsul
	}
	for _, check := range j.Checks {
		service.Checks = append(service.Checks, api.ServiceCheck{
			Name: check.Name, Type: "http", Path: cmp.Or(check.FailWhile, passingPath),
			Interval: time.Second, Timeout: 30 * time.Second,
		})
	}
	return []*api.Service{service}
}

// A CheckStatus is a result of one of Nomad's own checks.
type CheckStatus string

// The results that [Cluster.WaitCheck] waits for.
const (
	CheckPasses CheckStatus = "success"
	CheckFails  CheckStatus = "failure"
)

// WaitCheck waits until a Nomad check has that status in every running allocation that has it, of which there must be one.
func (c *Cluster) WaitCheck(t testing.TB, id, check string, want CheckStatus) {
	t.Helper()
	Until(t, func() error {
		seen := map[CheckStatus]int{}
		for _, a := range c.Allocs(t, id) {
			if a.ClientStatus != api.AllocClientStatusRunning {
				continue
			}
			results, err := c.API.Allocations().Checks(a.ID, nil)
			if err != nil {
				return err
			}
			for _, result := range results {
				if result.Check == check {
					seen[CheckStatus(result.Status)]++
				}
			}
		}
		if len(seen) != 1 || seen[want] == 0 {
			return fmt.Errorf("check %q of job %q has the results %v, want only %s", check, id, seen, want)
		}
		return nil
	})
}
