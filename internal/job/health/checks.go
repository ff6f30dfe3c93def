package health

import (
	"fmt"
	"slices"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/ptr"
)

// Checks is what is known of an allocation's service checks. The zero value is that nobody asked.
type Checks struct {
	// Asked says that they were asked for, and Unseen why some could not be seen, or "".
	Asked  bool
	Unseen string
	// Pending names the checks that have no result yet.
	Pending []string
	Failing []Check
}

// A Check is a service check that fails.
type Check struct {
	Service, Name string
	// Output may hold secrets.
	Output     string
	StatusCode int
}

func (c Check) String() string { return fmt.Sprintf("check %q of service %s fails", c.Name, c.Service) }

// Pass reports whether the checks were asked for, and all that could be seen pass.
func (c Checks) Pass() bool { return c.Asked && !c.inDoubt() }

func (c Checks) inDoubt() bool { return len(c.Pending)+len(c.Failing) > 0 }

// CheckedServices returns the services of a group and its tasks that have checks.
func CheckedServices(g *api.TaskGroup) []*api.Service {
	services := slices.Clone(ptr.Value(g).Services)
	for _, t := range ptr.Value(g).Tasks {
		services = append(services, t.Services...)
	}
	return slices.DeleteFunc(services, func(s *api.Service) bool { return len(s.Checks) == 0 })
}

// CheckTrouble names the first check that does not pass, or returns "".
func (a Alloc) CheckTrouble() string {
	switch c := a.Checks; {
	case len(c.Failing) > 0:
		return fmt.Sprintf("%s on %s", c.Failing[0], a.NodeName)
	case len(c.Pending) > 0:
		return fmt.Sprintf("check %q has no result yet on %s", c.Pending[0], a.NodeName)
	}
	return ""
}
