package validate

import (
	"regexp"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/ptr"
)

func (c checker) placement(job *api.Job, constraints []*api.Constraint, affinities []*api.Affinity, spreads []*api.Spread) {
	for _, constraint := range constraints {
		c.in("constraint", constraint.LTarget).constraint(constraint)
	}
	for _, a := range affinities {
		at := c.in("affinity", a.LTarget)
		at.notOnSystem(job)
		if weight := ptr.Value(a.Weight); weight == 0 || weight < -100 || weight > 100 {
			at.refuse("weight is %d; use a number from -100 to 100 other than 0", weight)
		}
	}
	for _, s := range spreads {
		at := c.in("spread", s.Attribute)
		at.notOnSystem(job)
		at.spread(s)
	}
}

func (c checker) notOnSystem(job *api.Job) {
	if *job.Type == api.JobTypeSystem {
		c.refuse("a system job runs on every node that fits, and cannot have this block; remove it, or use a constraint")
	}
}

func (c checker) constraint(k *api.Constraint) {
	switch k.Operand {
	case api.ConstraintDistinctHosts:
		return
	case api.ConstraintRegex:
		if _, err := regexp.Compile(k.RTarget); err != nil {
			c.refuse("the value is not a regular expression (%v); correct it", err)
		}
	case api.ConstraintVersion:
		if _, err := version.NewConstraint(k.RTarget); err != nil {
			c.refuse(`%q is not a range of versions; write one such as ">= 1.2, < 2"`, k.RTarget)
		}
	case api.ConstraintAttributeIsSet, api.ConstraintAttributeIsNotSet:
		if k.RTarget != "" {
			c.refuse("the operator %s takes no value; remove the value", k.Operand)
		}
	case api.ConstraintSemver, api.ConstraintDistinctProperty:
	case "=", "==", "is", "!=", "not", "<", "<=", ">", ">=",
		api.ConstraintSetContains, api.ConstraintSetContainsAll, api.ConstraintSetContainsAny:
		if k.RTarget == "" {
			c.refuse("the operator %s has no value to compare with; set value", k.Operand)
		}
	default:
		c.refuse("operator %q is unknown; use one such as =, !=, regexp, version or set_contains", k.Operand)
	}
	if k.LTarget == "" {
		c.refuse(`attribute is not set; name one, such as "${node.class}"`)
	}
}

func (c checker) spread(s *api.Spread) {
	if s.Attribute == "" {
		c.refuse(`attribute is not set; name one, such as "${node.datacenter}"`)
	}
	if weight := ptr.Value(s.Weight); weight < 1 || weight > 100 {
		c.refuse("weight is %d; use a number from 1 to 100", weight)
	}
	var targets []string
	total := 0
	for _, target := range s.SpreadTarget {
		targets = append(targets, target.Value)
		total += int(target.Percent)
	}
	c.unique("target", targets)
	if total > 100 {
		c.refuse("the targets add up to %d percent; lower them to 100 or less", total)
	}
}
