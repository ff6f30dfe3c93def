package decide

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/release"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/ptr"
	"github.com/jobctl/jobctl/internal/text/words"
)

const (
	// From deploymentsSince a system job gets deployments, and a fence can crash the leader.
	deploymentsSince = "1.11.0"
	// From limitKeptSince those deployments keep max_parallel when the job is evaluated.
	limitKeptSince = "1.11.2"

	goNative = "roll out at Nomad's own pace with --pacing native"
)

// techniqueFor chooses by every server, since any of them may lead or schedule.
// Without a technique it says why, and the way out.
func techniqueFor(servers release.Servers) (state.Technique, string) {
	switch {
	case servers.Newest == nil:
		return "", `the token may not read the servers' version; add node { policy = "read" } to its ACL policy`
	case !servers.AnyFrom(deploymentsSince):
		return state.Fence, ""
	case servers.AllFrom(limitKeptSince):
		return state.Deployment, ""
	case servers.Oldest.Equal(servers.Newest):
		return "", fmt.Sprintf("Nomad %s leaves no way to hold it; upgrade the servers to %s or later", servers.Newest, limitKeptSince)
	}
	return "", fmt.Sprintf("the servers run versions from %s to %s; upgrade them all to %s or later", servers.Oldest, servers.Newest, limitKeptSince)
}

// unpaceable says why the stage's rollout could not be held to its pace, or returns "".
func (p *pass) unpaceable(st state.Stage) string {
	switch {
	case p.Nodes == nil:
		return `the token may not read nodes; add node { policy = "read" } to its ACL policy`
	case rateOf(st.New, st.Groups).parallel == 0:
		return "the job sets none; give it an update block with max_parallel and stagger"
	case nameOf(st.Old) != nameOf(st.New):
		return "a new job name replaces every allocation at once; keep the name"
	case st.Technique == state.Fence:
		return p.unfenceable(st)
	}
	return p.undeployable(st)
}

func nameOf(job *api.Job) string { return *state.Canonical(job).Name }

func (p *pass) unfenceable(st state.Stage) string {
	if len(p.Running()) > 1 {
		return "two versions are running; return to one with " + p.command("rollback")
	}
	for _, name := range st.Groups {
		spare := state.CopyOf(name)
		if st.Old.LookupTaskGroup(spare) != nil || st.New.LookupTaskGroup(spare) != nil {
			return fmt.Sprintf("it needs the group name %s for itself; rename that group", spare)
		}
		if path := "nomad/jobs/" + p.Key.ID + "/" + name; reads(st.New.LookupTaskGroup(name), path) {
			return fmt.Sprintf("before Nomad %s the new spec first runs as group %s, which may not read %s; move that Variable to nomad/jobs/%s", deploymentsSince, spare, path, p.Key.ID)
		}
	}
	return ""
}

// reads reports whether a template of the group names a Variable at or under path.
func reads(g *api.TaskGroup, path string) bool {
	return g != nil && slices.ContainsFunc(g.Tasks, func(t *api.Task) bool {
		return slices.ContainsFunc(t.Templates, func(template *api.Template) bool {
			text := ptr.Value(template.EmbeddedTmpl)
			return strings.Contains(text, path+`"`) || strings.Contains(text, path+"/")
		})
	})
}

// staleDeployment returns the deployment that keeps a system job from getting another, or
// nil. The scheduler takes the latest for its own, whichever version it was made for.
func (p *pass) staleDeployment() *api.Deployment {
	if len(p.Deployments) > 0 && slices.Contains([]string{api.DeploymentStatusFailed, api.DeploymentStatusCancelled}, p.Deployments[0].Status) {
		return p.Deployments[0]
	}
	return nil
}

func inTheWay(d *api.Deployment) string {
	return fmt.Sprintf("Nomad makes no new deployment while the %s one of version %d is on record; remove that with `nomad system gc`", d.Status, d.JobVersion)
}

func (p *pass) undeployable(st state.Stage) string {
	if d := p.staleDeployment(); d != nil {
		return inTheWay(d)
	}
	if old := p.oldClients(st.New); len(old) > 0 {
		return fmt.Sprintf("Nomad makes no deployment while clients are older than %s; upgrade %s", deploymentsSince, words.List(old))
	}
	next := state.Canonical(st.New)
	for _, name := range st.Groups {
		switch g := next.LookupTaskGroup(name); {
		case g == nil || state.CountOf(g) == 0:
			return fmt.Sprintf("Nomad would stop group %s on every node at once; keep the group and its name", name)
		case g.Update == nil || ptr.Value(g.Update.MaxParallel) == 0:
			return fmt.Sprintf("group %s sets none; give it an update block with max_parallel and stagger", name)
		case ptr.Value(g.Update.HealthCheck) == manualHealth:
			return fmt.Sprintf("group %s leaves its health to a person; choose another health_check", name)
		}
	}
	return ""
}

func (p *pass) oldClients(job *api.Job) (names []string) {
	for _, n := range p.Nodes {
		if state.Targets(job, n) && release.Before(n.Version, deploymentsSince) {
			names = append(names, n.Name)
		}
	}
	slices.Sort(names)
	return names
}

// disturbed returns the groups of a system job that the candidate would restart, stop or
// add. It is empty if no task that runs is to change.
func (p *pass) disturbed(c candidate) (groups []string) {
	if p.Kind() != state.System || p.Stopped() || ptr.Value(c.job.Stop) || state.Temporary(p.Job) {
		return nil
	}
	var updates map[string]*api.DesiredUpdates
	// The dry run was of the spec as it is in Git.
	if d := p.goal.Desired; c.fromGit && d.DryRun != nil && d.DryRun.Annotations != nil && p.goal.Command != Replace {
		updates = d.DryRun.Annotations.DesiredTGUpdates
	}
	mixed := len(p.Running()) > 1
	for _, a := range p.Serving() {
		// Where one allocation of a spec can stay, the others are only leaving nodes that no longer fit.
		u := updates[a.TaskGroup]
		restarts := u == nil || (u.DestructiveUpdate+u.Stop > 0 && (u.InPlaceUpdate == 0 || mixed))
		if restarts && (c.spec == "" || p.SpecOfAlloc(a) != c.spec) {
			groups = append(groups, a.TaskGroup)
		}
	}
	for _, g := range c.job.TaskGroups {
		if name := ptr.Value(g.Name); len(groups) > 0 && p.Group(name) == nil {
			groups = append(groups, name)
		}
	}
	slices.Sort(groups)
	return slices.Compact(groups)
}

// running returns the spec to come back to: the live one, unless only another runs.
func (p *pass) running() *api.Job {
	specs := p.Running()
	if v := p.fallback(); v != nil {
		return v.Job
	}
	for _, v := range p.Versions {
		if specs[v.Spec] && !state.Temporary(v.Job) {
			return v.Job
		}
	}
	return nil
}
