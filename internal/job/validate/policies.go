package validate

import (
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/ptr"
	"github.com/jobctl/jobctl/internal/text/words"
)

// shortestPause is the least that Nomad allows for a restart interval and a reschedule delay.
const shortestPause = 5 * time.Second

// own says which blocks a group has itself, of those that it can inherit from the job.
type own struct{ update, reschedule, migrate bool }

func ownBlocks(job *api.Job) []own {
	blocks := make([]own, len(job.TaskGroups))
	for i, g := range job.TaskGroups {
		blocks[i] = own{g.Update != nil, g.ReschedulePolicy != nil, g.Migrate != nil}
	}
	return blocks
}

// policies checks a group's merged blocks, and reports each where it was written.
func (c checker) policies(job *api.Job, g *api.TaskGroup, has own) {
	group := c.in("group", *g.Name)
	written := func(blockType string, inGroup bool) checker {
		if inGroup {
			return group.in(blockType, "")
		}
		return c.in(blockType, "")
	}
	group.in("restart", "").restart(g.RestartPolicy)
	if g.Update != nil {
		written("update", has.update).update(job, g.Update)
	}
	if g.ReschedulePolicy != nil {
		written("reschedule", has.reschedule).reschedule(job, g.ReschedulePolicy)
	}
	if g.Migrate != nil {
		written("migrate", has.migrate).migrate(job, g.Migrate)
	}
}

func (c checker) notAllowed(job *api.Job) {
	c.refuse("a %s job cannot have this block; remove it", *job.Type)
}

func (c checker) outOfOrder(first string, a time.Duration, second string, b time.Duration) {
	c.refuse("%s (%s) must be shorter than %s (%s); lower the first or raise the second", first, words.Duration(a), second, words.Duration(b))
}

func (c checker) update(job *api.Job, u *api.UpdateStrategy) {
	if finishes(job) {
		c.notAllowed(job)
		return
	}
	c.oneOf("health_check", *u.HealthCheck, "checks", "task_states", "manual")
	c.atLeast("max_parallel", *u.MaxParallel, 0)
	c.atLeast("canary", *u.Canary, 0)
	if ptr.Value(u.AutoPromote) && *u.Canary == 0 {
		c.refuse("auto_promote has no canary to promote; set canary, or remove auto_promote")
	}
	if *u.Stagger <= 0 {
		c.refuse("stagger is %s; set it above 0, or remove it", words.Duration(*u.Stagger))
	}
	c.lastsAtLeast("min_healthy_time", *u.MinHealthyTime, 0)
	if *u.MinHealthyTime >= *u.HealthyDeadline {
		c.outOfOrder("min_healthy_time", *u.MinHealthyTime, "healthy_deadline", *u.HealthyDeadline)
	}
	if *u.ProgressDeadline != 0 && *u.HealthyDeadline >= *u.ProgressDeadline {
		c.outOfOrder("healthy_deadline", *u.HealthyDeadline, "progress_deadline", *u.ProgressDeadline)
	}
}

func (c checker) migrate(job *api.Job, m *api.MigrateStrategy) {
	if *job.Type != api.JobTypeService {
		c.notAllowed(job)
		return
	}
	c.atLeast("max_parallel", *m.MaxParallel, 0)
	if *m.HealthCheck != "" {
		c.oneOf("health_check", *m.HealthCheck, "checks", "task_states")
	}
	if *m.MinHealthyTime > *m.HealthyDeadline {
		c.outOfOrder("min_healthy_time", *m.MinHealthyTime, "healthy_deadline", *m.HealthyDeadline)
	}
}

func (c checker) restart(r *api.RestartPolicy) {
	c.oneOf("mode", *r.Mode, "fail", "delay")
	if *r.Attempts == 0 && *r.Mode == "delay" {
		c.refuse(`mode "delay" needs attempts above 0; raise attempts, or use mode "fail"`)
	}
	c.lastsAtLeast("interval", *r.Interval, shortestPause)
	c.attemptsFit(*r.Attempts, *r.Delay, *r.Interval)
}

func (c checker) attemptsFit(attempts int, delay, interval time.Duration) {
	if needed := time.Duration(attempts) * delay; needed > interval {
		c.refuse("%d attempts with a delay of %s do not fit in the interval of %s; raise interval to %s or more",
			attempts, words.Duration(delay), words.Duration(interval), words.Duration(needed))
	}
}

func (c checker) reschedule(job *api.Job, r *api.ReschedulePolicy) {
	if *job.Type == api.JobTypeSystem {
		c.notAllowed(job)
		return
	}
	attempts, unlimited := ptr.Value(r.Attempts), ptr.Value(r.Unlimited)
	if *job.Type == api.JobTypeSysbatch || (attempts <= 0 && !unlimited) {
		return
	}
	if attempts > 0 && unlimited {
		c.refuse("attempts is set, but unlimited is true, which is the default for a service; add unlimited = false, or remove attempts")
	}
	c.lastsAtLeast("delay", *r.Delay, shortestPause)
	c.oneOf("delay_function", *r.DelayFunction, "constant", "exponential", "fibonacci")
	if *r.DelayFunction != "constant" && *r.MaxDelay < *r.Delay {
		c.refuse("max_delay (%s) is shorter than delay (%s); raise max_delay", words.Duration(*r.MaxDelay), words.Duration(*r.Delay))
	}
	if unlimited {
		return
	}
	c.lastsAtLeast("interval", *r.Interval, 3*shortestPause)
	if *r.DelayFunction == "constant" {
		c.attemptsFit(attempts, *r.Delay, *r.Interval)
	}
}
