package consul

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"time"

	"github.com/hashicorp/consul/api"
)

// ErrNoAddress says that the user has named no Consul. There is no default address,
// since whatever listens there would get the token.
var ErrNoAddress = errors.New("they are in Consul, and " + api.HTTPAddrEnvName + " is not set")

const timeout = 10 * time.Second

// A Status is a check's result.
type Status string

// The results that are not failures.
const (
	Passing Status = api.HealthPassing
	Warning Status = api.HealthWarning
)

// A Check is one check of a service. A check that has not run yet is critical, with no output.
type Check struct {
	Name, Service string
	Status        Status
	Output        string
}

// A Listing is the checks of a Consul datacenter.
type Listing struct {
	// ByAlloc holds the checks under their allocation's ID.
	ByAlloc map[string][]Check
	// Blind says that the token hides all of them. Whether it hides some, only the job can tell.
	Blind bool
}

// Nomad names a service _nomad-task-ALLOCATION-…, whether a task or a group declares it.
var nomadService = regexp.MustCompile(`^_nomad-task-([0-9a-f-]{36})-`)

// List asks the Consul that the CONSUL_* variables name for all checks, in one request.
func List(ctx context.Context) (Listing, error) {
	if os.Getenv(api.HTTPAddrEnvName) == "" {
		return Listing{}, ErrNoAddress
	}
	// A client for each request reads a renewed token file, and keeps no connection open.
	client, err := api.NewClient(api.DefaultNonPooledConfig())
	if err != nil {
		return Listing{}, fmt.Errorf("the CONSUL_* variables are not right: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	checks, _, err := client.Health().State(api.HealthAny, new(api.QueryOptions).WithContext(ctx))
	if err != nil {
		return Listing{}, explain(err)
	}
	// Every Consul node has a check of its own, so an empty answer is a filtered one.
	listing := Listing{ByAlloc: map[string][]Check{}, Blind: len(checks) == 0}
	for _, c := range checks {
		if match := nomadService.FindStringSubmatch(c.ServiceID); match != nil {
			check := Check{Name: c.Name, Service: c.ServiceName, Status: Status(c.Status), Output: c.Output}
			listing.ByAlloc[match[1]] = append(listing.ByAlloc[match[1]], check)
		}
	}
	return listing, nil
}

// explain leaves out the address and the answer's body: either may hold a credential.
func explain(err error) error {
	if status, ok := errors.AsType[api.StatusError](err); ok {
		if status.Code == http.StatusForbidden || status.Code == http.StatusUnauthorized {
			return errors.New("the Consul token is refused; check CONSUL_HTTP_TOKEN")
		}
		return fmt.Errorf("the answer from CONSUL_HTTP_ADDR is %d %s", status.Code, http.StatusText(status.Code))
	}
	if transport, ok := errors.AsType[*url.Error](err); ok {
		err = transport.Err
	}
	return fmt.Errorf("no answer from Consul: %w; check CONSUL_HTTP_ADDR", err)
}
