package validate

import (
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // a machine without zone files must not refuse what the servers know

	"github.com/hashicorp/cronexpr"
	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/compare"
	"github.com/jobctl/jobctl/internal/ptr"
)

var jobTypes = []string{api.JobTypeService, api.JobTypeBatch, api.JobTypeSystem, api.JobTypeSysbatch}

// Job returns all the problems of a job as it is written. It leaves the job unchanged.
func Job(written *api.Job) []Problem {
	c := checker{found: new([]Problem)}
	job := compare.Copy(written)
	if job.Type != nil && !slices.Contains(jobTypes, *job.Type) {
		c.oneOf("type", *job.Type, jobTypes...)
		// Which blocks are allowed depends on the type, so a guess must not lead to more errors.
		job.Type = new(likelyType(job))
	}
	own := ownBlocks(job)
	job.Canonicalize()

	c.job(job)
	for i, g := range job.TaskGroups {
		c.in("group", *g.Name).group(job, g)
		c.policies(job, g, own[i])
	}
	return withoutRepeats(*c.found)
}

func likelyType(job *api.Job) string {
	if job.Periodic != nil || job.ParameterizedJob != nil {
		return api.JobTypeBatch
	}
	return api.JobTypeService
}

// withoutRepeats keeps one of each problem, since every group repeats those of a block that it inherits.
func withoutRepeats(problems []Problem) []Problem {
	seen := map[string]bool{}
	return slices.DeleteFunc(problems, func(p Problem) bool {
		repeat := seen[p.String()]
		seen[p.String()] = true
		return repeat
	})
}

func finishes(job *api.Job) bool {
	return *job.Type == api.JobTypeBatch || *job.Type == api.JobTypeSysbatch
}

func (c checker) job(job *api.Job) {
	if strings.Contains(*job.ID, " ") {
		c.refuse("the ID has a space in it; use - or _ instead")
	}
	// 0 stands for the default, and the highest priority is a setting of the servers.
	if *job.Priority < 0 {
		c.atLeast("priority", *job.Priority, 1)
	}
	if slices.Contains(job.Datacenters, "") {
		c.refuse("datacenters has an empty name; fill it in or remove it")
	}
	if len(job.TaskGroups) == 0 {
		c.refuse("it has no group; add a group block with a task in it")
	}
	var groups []string
	for _, g := range job.TaskGroups {
		groups = append(groups, *g.Name)
	}
	c.unique("group", groups)
	c.placement(job, job.Constraints, job.Affinities, job.Spreads)
	if job.Periodic != nil && *job.Periodic.Enabled {
		c.in("periodic", "").periodic(job)
	}
	if job.ParameterizedJob != nil {
		c.in("parameterized", "").parameterized(job)
	}
}

func (c checker) needsBatch(job *api.Job) {
	if !finishes(job) {
		c.refuse("a %s job cannot have this block; set the job's type to batch or sysbatch", *job.Type)
	}
}

func (c checker) periodic(job *api.Job) {
	c.needsBatch(job)
	p := job.Periodic
	expressions := p.Specs
	switch {
	case *p.Spec == "" && len(p.Specs) == 0:
		c.refuse(`it has no schedule; add one, such as crons = ["0 3 * * *"]`)
	case *p.Spec != "" && len(p.Specs) > 0:
		c.refuse("both cron and crons are set; move the expression in cron to crons")
	case *p.Spec != "":
		expressions = []string{*p.Spec}
	}
	for _, expression := range expressions {
		if _, err := cronexpr.Parse(expression); err != nil && *p.SpecType == api.PeriodicSpecCron {
			c.refuse(`%q is not a cron expression (%v); write minute, hour, day, month and weekday, as in "0 3 * * *"`, expression, err)
		}
	}
	if _, err := time.LoadLocation(*p.TimeZone); err != nil {
		c.refuse(`time_zone %q is unknown; use a name such as "Europe/Berlin" or "UTC"`, ptr.Value(p.TimeZone))
	}
}

func (c checker) parameterized(job *api.Job) {
	c.needsBatch(job)
	p := job.ParameterizedJob
	if p.Payload != "" {
		c.oneOf("payload", p.Payload, "optional", "required", "forbidden")
	}
	for _, key := range p.MetaRequired {
		if slices.Contains(p.MetaOptional, key) {
			c.refuse("%q is in both meta_required and meta_optional; remove it from one", key)
		}
	}
}
