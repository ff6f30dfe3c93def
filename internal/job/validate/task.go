package validate

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/ptr"
	"github.com/jobctl/jobctl/internal/text/words"
)

func (c checker) task(job *api.Job, g *api.TaskGroup, t *api.Task) {
	if t.Name == "" || strings.ContainsAny(t.Name, `/\`) {
		c.refuse("the name is empty or has a slash in it; rename the task")
	}
	if t.Driver == "" {
		c.refuse(`driver is not set; add one, such as driver = "docker"`)
	}
	c.lastsAtLeast("shutdown_delay", t.ShutdownDelay, 0)
	c.killTimeout(job, g, t)
	// Older servers drop a lifecycle block that has no hook.
	if t.Lifecycle != nil && t.Lifecycle.Hook != "" {
		c.in("lifecycle", "").oneOf("hook", t.Lifecycle.Hook, "prestart", "poststart", "poststop")
	}
	c.placement(job, t.Constraints, t.Affinities, nil)
	for _, k := range t.Constraints {
		if k.Operand == api.ConstraintDistinctHosts || k.Operand == api.ConstraintDistinctProperty {
			c.in("constraint", k.LTarget).refuse("%s does not work in a task; move it to the group or the job", k.Operand)
		}
	}
	c.in("resources", "").resources(t.Resources)
	c.in("logs", "").logs(t.LogConfig, ptr.Value(g.EphemeralDisk.SizeMB))
	c.templates(t.Templates)
	for _, a := range t.Artifacts {
		if ptr.Value(a.GetterSource) == "" {
			c.in("artifact", "").refuse("source is not set; give the address to download")
		}
	}
	for _, m := range t.VolumeMounts {
		if name := ptr.Value(m.Volume); g.Volumes[name] == nil {
			c.in("volume_mount", name).refuse("the group has no such volume (it has: %s); correct the name, or add a volume block",
				listOrNone(slices.Sorted(maps.Keys(g.Volumes))))
		}
	}
	c.taskServices(g, t)
}

func (c checker) killTimeout(job *api.Job, g *api.TaskGroup, t *api.Task) {
	c.lastsAtLeast("kill_timeout", *t.KillTimeout, 0)
	if *job.Type != api.JobTypeService || g.Update == nil {
		return
	}
	if deadline := *g.Update.ProgressDeadline; deadline > 0 && *t.KillTimeout > deadline {
		c.refuse("kill_timeout (%s) is longer than the update block's progress_deadline (%s); lower the first or raise the second",
			words.Duration(*t.KillTimeout), words.Duration(deadline))
	}
}

func (c checker) resources(r *api.Resources) {
	cpu, cores, memory := ptr.Value(r.CPU), ptr.Value(r.Cores), ptr.Value(r.MemoryMB)
	if cpu > 0 && cores > 0 {
		c.refuse("both cpu and cores are set; remove one")
	}
	if cores == 0 {
		c.atLeast("cpu", cpu, 1)
	}
	c.atLeast("memory", memory, 10)
	if limit := ptr.Value(r.MemoryMaxMB); limit > 0 && limit < memory {
		c.refuse("memory_max (%d) is below memory (%d); raise memory_max, or remove it", limit, memory)
	}
}

func (c checker) logs(l *api.LogConfig, diskMB int) {
	c.atLeast("max_files", *l.MaxFiles, 1)
	c.atLeast("max_file_size", *l.MaxFileSizeMB, 1)
	if total := *l.MaxFiles * *l.MaxFileSizeMB; total >= diskMB {
		c.refuse("%d files of %d MB fill the group's ephemeral_disk of %d MB; keep fewer logs, or raise its size above %d",
			*l.MaxFiles, *l.MaxFileSizeMB, diskMB, total)
	}
}

func (c checker) templates(templates []*api.Template) {
	var destinations []string
	for _, t := range templates {
		c.in("template", *t.DestPath).template(t)
		destinations = append(destinations, *t.DestPath)
	}
	for _, destination := range repeated(destinations) {
		c.refuse("more than one template is written to %q; give each a destination of its own", destination)
	}
}

func (c checker) template(t *api.Template) {
	if *t.SourcePath == "" && *t.EmbeddedTmpl == "" {
		c.refuse("it has no content; set data or source")
	}
	if *t.DestPath == "" {
		c.refuse(`destination is not set; add one, such as "local/app.conf"`)
	}
	c.oneOf("change_mode", *t.ChangeMode, "restart", "noop", "signal", "script")
	switch {
	case *t.ChangeMode == "signal" && *t.Envvars:
		c.refuse(`a signal cannot change a running task's environment; use change_mode "restart" with env = true`)
	case *t.ChangeMode == "signal" && *t.ChangeSignal == "":
		c.refuse(`change_mode "signal" has no signal to send; set change_signal`)
	case *t.ChangeMode == "script" && t.ChangeScript == nil:
		c.refuse(`change_mode "script" has no script to run; add a change_script block`)
	}
	if _, err := strconv.ParseUint(*t.Perms, 8, 12); err != nil && *t.Perms != "" {
		c.refuse(`perms %q is not an octal file mode; write one such as "0644"`, *t.Perms)
	}
}
