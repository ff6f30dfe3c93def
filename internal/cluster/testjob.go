package cluster

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/job/verify"
	"github.com/jobctl/jobctl/internal/ptr"
	"github.com/jobctl/jobctl/spec"
)

// testMeta are the meta keys that a test job gets, if it declares them.
var testMeta = []string{"job", "namespace", "version", "allocs", "addresses"}

// beside returns the key of another job in the same namespace.
func beside(k job.Key, id string) job.Key {
	k.ID = id
	return k
}

// observeTest looks at the run of a block's test job that has the token.
func (o *Observer) observeTest(ctx context.Context, s *state.State, b spec.Verification, token string) error {
	client, parent := o.cluster.Client, beside(s.Key, b.Job)
	if known := o.evidence.tests[token]; known != nil && o.glancing != nil {
		return o.observeRun(ctx, s, b, known)
	}
	id, err := client.Dispatched(ctx, parent, token)
	if err != nil {
		return err
	}
	if id == "" {
		delete(o.evidence.tests, token)
		test, err := client.Job(ctx, parent)
		s.Evidence[b.Name] = beforeDispatch(parent, test)
		return err
	}
	if known := o.evidence.tests[token]; known == nil || known.key.ID != id {
		o.evidence.tests[token] = o.cluster.Observer(beside(s.Key, id))
	}
	return o.observeRun(ctx, s, b, o.evidence.tests[token])
}

func (o *Observer) observeRun(ctx context.Context, s *state.State, b spec.Verification, test *Observer) error {
	run, err := o.lookAt(ctx, test)
	if err != nil {
		return err
	}
	s.Evidence[b.Name], s.Tests[b.Name] = afterDispatch(run), run
	return nil
}

func beforeDispatch(k job.Key, test *api.Job) verify.Evidence {
	lacks := func(format string, args ...any) verify.Evidence {
		return verify.Evidence{Lacks: fmt.Sprintf(format, args...)}
	}
	switch {
	case test == nil:
		return lacks("namespace %s has no job %s", k.Namespace, k.ID)
	case state.KindOf(test) != state.Parameterized:
		return lacks("job %s is not parameterized", k.ID)
	case test.Periodic != nil:
		return lacks("job %s is periodic, so a dispatch gives no result", k.ID)
	case ptr.Value(test.Stop):
		return lacks("job %s is stopped", k.ID)
	case test.ParameterizedJob.Payload == "required":
		return lacks("job %s requires a payload, and jobctl sends none", k.ID)
	}
	for _, key := range test.ParameterizedJob.MetaRequired {
		if !slices.Contains(testMeta, key) {
			return lacks("job %s requires the meta key %s, and jobctl sends only %s", k.ID, key, strings.Join(testMeta, ", "))
		}
	}
	return verify.Evidence{Run: verify.Due}
}

func afterDispatch(run *state.State) verify.Evidence {
	e := verify.Evidence{Run: verify.Running, RunID: run.Key.ID}
	result, _, known := run.RunResult()
	switch {
	case known && result == state.Complete:
		e.Run = verify.Succeeded
	case known && len(run.With(state.Crashed)) > 0:
		e.Run = verify.Failed
	case len(run.Placement()) > 0:
		e.Lacks = run.Explain("the test job cannot be placed")
	case result != state.Working:
		e.Lacks = "the test job ended with no result; to have it run again, purge " + run.Key.ID
	}
	return e
}

// DispatchTest starts a block's test job for the verification that s shows, at most once.
func (c *Cluster) DispatchTest(ctx context.Context, s *state.State, b spec.Verification) error {
	parent := beside(s.Key, b.Job)
	test, err := c.Client.Job(ctx, parent)
	if err != nil || state.KindOf(test) != state.Parameterized {
		return err // the next look says what became of it
	}
	values := map[string]string{
		"job": s.Key.ID, "namespace": s.Key.Namespace, "version": strconv.FormatUint(s.Version(), 10),
		"allocs": strings.Join(newAllocIDs(s), ","),
	}
	declared := slices.Concat(test.ParameterizedJob.MetaRequired, test.ParameterizedJob.MetaOptional)
	if slices.Contains(declared, "addresses") {
		if values["addresses"], err = c.addresses(ctx, s); err != nil {
			return err
		}
	}
	meta := map[string]string{}
	for _, key := range declared {
		if value, known := values[key]; known {
			meta[key] = value
		}
	}
	note, _ := s.Verification()
	return c.Client.Dispatch(ctx, parent, meta, verify.Token(s.Key.ID, note, b))
}

// addresses returns host:port of each new allocation that has a port, with commas between.
func (c *Cluster) addresses(ctx context.Context, s *state.State) (string, error) {
	var addresses []string
	for _, a := range s.NewAllocs() {
		ports, err := c.Client.Ports(ctx, s.Key.Scope(), a.ID)
		if err != nil {
			return "", err
		}
		if len(ports) > 0 {
			port := servicePort(a.Group, ports)
			addresses = append(addresses, net.JoinHostPort(port.HostIP, strconv.Itoa(port.Value)))
		}
	}
	return strings.Join(addresses, ","), nil
}

// servicePort returns the port of the group's first service that has one, or else the first port.
func servicePort(g *api.TaskGroup, ports []api.PortMapping) api.PortMapping {
	services := ptr.Value(g).Services
	for _, task := range ptr.Value(g).Tasks {
		services = slices.Concat(services, task.Services)
	}
	for _, service := range services {
		if i := slices.IndexFunc(ports, func(p api.PortMapping) bool { return p.Label == service.PortLabel }); i >= 0 {
			return ports[i]
		}
	}
	return ports[0]
}
