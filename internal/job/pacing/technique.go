package pacing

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
)

// TechniqueFor chooses by every server, since any of them may lead or schedule.
// Without a technique it says why, and the way out.
func TechniqueFor(servers release.Servers) (state.Technique, string) {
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

// Obstacle says why the stage's rollout could not be held to its pace, or returns "".
func Obstacle(s *state.State, st state.Stage) string {
	switch {
	case s.Nodes == nil:
		return `the token may not read nodes; add node { policy = "read" } to its ACL policy`
	case rateOf(st.New, st.Groups).parallel == 0:
		return "the job sets none; give it an update block with max_parallel and stagger"
	case nameOf(st.Old) != nameOf(st.New):
		return "a new job name replaces every allocation at once; keep the name"
	case st.Technique == state.Fence:
		return unfenceable(s, st)
	}
	return undeployable(s, st)
}

func nameOf(job *api.Job) string { return *state.Canonical(job).Name }

func unfenceable(s *state.State, st state.Stage) string {
	if len(s.Running()) > 1 {
		return "two versions are running; return to one with " + s.Key.Command("rollback")
	}
	for _, name := range st.Groups {
		spare := state.CopyOf(name)
		if st.Old.LookupTaskGroup(spare) != nil || st.New.LookupTaskGroup(spare) != nil {
			return fmt.Sprintf("it needs the group name %s for itself; rename that group", spare)
		}
		if path := "nomad/jobs/" + s.Key.ID + "/" + name; reads(st.New.LookupTaskGroup(name), path) {
			return fmt.Sprintf("before Nomad %s the new spec first runs as group %s, which may not read %s; move that Variable to nomad/jobs/%s", deploymentsSince, spare, path, s.Key.ID)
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

// StaleDeployment returns the deployment that keeps a system job from getting another, or
// nil. The scheduler takes the latest for its own, whichever version it was made for.
func StaleDeployment(s *state.State) *api.Deployment {
	if len(s.Deployments) > 0 && slices.Contains([]string{api.DeploymentStatusFailed, api.DeploymentStatusCancelled}, s.Deployments[0].Status) {
		return s.Deployments[0]
	}
	return nil
}

// InTheWay says what to do about a stale deployment.
func InTheWay(d *api.Deployment) string {
	return fmt.Sprintf("Nomad makes no new deployment while the %s one of version %d is on record; remove that with `nomad system gc`", d.Status, d.JobVersion)
}

func undeployable(s *state.State, st state.Stage) string {
	if d := StaleDeployment(s); d != nil {
		return InTheWay(d)
	}
	if old := oldClients(s, st.New); len(old) > 0 {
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

func oldClients(s *state.State, job *api.Job) (names []string) {
	for _, n := range s.Nodes {
		if state.Targets(job, n) && release.Before(n.Version, deploymentsSince) {
			names = append(names, n.Name)
		}
	}
	slices.Sort(names)
	return names
}
