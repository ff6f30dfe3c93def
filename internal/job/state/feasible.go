package state

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/ptr"
)

func schedulable(n *api.NodeListStub) bool {
	return n.Status == api.NodeStatusReady && !n.Drain && n.SchedulingEligibility == api.NodeSchedulingEligible
}

func inPool(job *api.Job, n *api.NodeListStub) bool {
	pool := cmp.Or(ptr.Value(job.NodePool), api.NodePoolDefault)
	return pool == api.NodePoolAll || pool == cmp.Or(n.NodePool, api.NodePoolDefault)
}

// Targets reports whether a node is schedulable and in the job's datacenters and pool.
func Targets(job *api.Job, n *api.NodeListStub) bool {
	if !schedulable(n) || !inPool(job, n) {
		return false
	}
	return len(job.Datacenters) == 0 || slices.ContainsFunc(job.Datacenters, func(glob string) bool {
		matches, _ := path.Match(glob, n.Datacenter)
		return matches || glob == "*" || glob == n.Datacenter
	})
}

// HasDrivers reports whether a node has the drivers of all of a group's tasks.
func HasDrivers(g *api.TaskGroup, n *api.NodeListStub) bool {
	return !slices.ContainsFunc(g.Tasks, func(t *api.Task) bool {
		driver := n.Drivers[t.Driver]
		return driver == nil || !driver.Detected || !driver.Healthy
	})
}

// ConstraintsOf returns every constraint that applies to a group.
func ConstraintsOf(job *api.Job, g *api.TaskGroup) []*api.Constraint {
	all := slices.Concat(job.Constraints, g.Constraints)
	for _, t := range g.Tasks {
		all = append(all, t.Constraints...)
	}
	return all
}

// JudgedByScheduler reports whether a group needs more of a node than its
// attributes show, so that only a dry run can tell where it fits.
func JudgedByScheduler(job *api.Job, g *api.TaskGroup) bool {
	special := func(n *api.NetworkResource) bool {
		return cmp.Or(n.Mode, "host") != "host" || slices.ContainsFunc(slices.Concat(n.ReservedPorts, n.DynamicPorts), func(p api.Port) bool {
			return cmp.Or(p.HostNetwork, "default") != "default"
		})
	}
	return len(g.Volumes) > 0 || slices.ContainsFunc(g.Networks, special) ||
		slices.ContainsFunc(g.Tasks, func(t *api.Task) bool { return t.Resources != nil && len(t.Resources.Devices) > 0 }) ||
		slices.ContainsFunc(ConstraintsOf(job, g), func(c *api.Constraint) bool { return strings.HasPrefix(c.Operand, "distinct_") })
}

// Fits reports whether a node meets a group's constraints and has its host volumes.
func Fits(job *api.Job, g *api.TaskGroup, n *api.Node) bool {
	for _, v := range g.Volumes {
		if cmp.Or(v.Type, "host") == "host" && !v.PerAlloc && n.HostVolumes[v.Source] == nil {
			return false
		}
	}
	return !slices.ContainsFunc(ConstraintsOf(job, g), func(c *api.Constraint) bool { return !meets(n, c) })
}

func meets(n *api.Node, c *api.Constraint) bool {
	left, hasLeft := resolve(n, c.LTarget)
	right, hasRight := resolve(n, c.RTarget)
	switch c.Operand {
	case api.ConstraintDistinctHosts, api.ConstraintDistinctProperty:
		return true
	case "!=", "not":
		return left != right
	case api.ConstraintAttributeIsSet:
		return hasLeft
	case api.ConstraintAttributeIsNotSet:
		return !hasLeft
	}
	return hasLeft && hasRight && holds(left, c.Operand, right)
}

func holds(left, operator, right string) bool {
	switch operator {
	case "", "=", "==", "is":
		return left == right
	case "<", "<=", ">", ">=":
		sign := order(left, right)
		return (sign < 0 && operator[0] == '<') || (sign > 0 && operator[0] == '>') || (sign == 0 && len(operator) == 2)
	case api.ConstraintRegex:
		matches, _ := regexp.MatchString(right, left)
		return matches
	case api.ConstraintVersion, api.ConstraintSemver:
		return inRange(left, right, operator == api.ConstraintSemver)
	case api.ConstraintSetContains, api.ConstraintSetContainsAll:
		return !slices.ContainsFunc(items(right), func(item string) bool { return !slices.Contains(items(left), item) })
	case api.ConstraintSetContainsAny:
		return slices.ContainsFunc(items(right), func(item string) bool { return slices.Contains(items(left), item) })
	}
	return false
}

func order(left, right string) int {
	l, leftErr := strconv.ParseFloat(left, 64)
	r, rightErr := strconv.ParseFloat(right, 64)
	if leftErr == nil && rightErr == nil {
		return cmp.Compare(l, r)
	}
	return strings.Compare(left, right)
}

// inRange checks a version. Under semver a prerelease is ordered like any other
// version; under the older rules it only meets a range that names one.
func inRange(text, ranges string, semver bool) bool {
	v, err := version.NewVersion(text)
	if err != nil {
		return false
	}
	if !semver {
		constraints, err := version.NewConstraint(ranges)
		return err == nil && constraints.Check(v)
	}
	return !slices.ContainsFunc(items(ranges), func(bound string) bool {
		number := strings.TrimLeft(bound, "<>=! ")
		limit, err := version.NewSemver(number)
		operator := strings.TrimSpace(strings.TrimSuffix(bound, number))
		if operator == "!=" {
			return err != nil || v.Equal(limit)
		}
		return err != nil || !holds(strconv.Itoa(v.Compare(limit)), operator, "0")
	})
}

func items(list string) []string {
	all := strings.Split(list, ",")
	for i := range all {
		all[i] = strings.TrimSpace(all[i])
	}
	return all
}

func resolve(n *api.Node, target string) (string, bool) {
	name, isReference := strings.CutPrefix(target, "${")
	if !isReference {
		return target, true
	}
	name = strings.TrimSuffix(name, "}")
	values := map[string]string{
		"node.unique.id": n.ID, "node.unique.name": n.Name, "node.datacenter": n.Datacenter, "node.class": n.NodeClass, "node.pool": n.NodePool,
	}
	if key, ok := strings.CutPrefix(name, "attr."); ok {
		values, name = n.Attributes, key
	} else if key, ok := strings.CutPrefix(name, "meta."); ok {
		values, name = n.Meta, key
	}
	value, ok := values[name]
	return value, ok
}
