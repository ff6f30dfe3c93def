package diff

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/health"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/ptr"
)

const momentsKept = 200

func (in inspection) timeline() []Moment {
	var moments []Moment
	var earlier []*api.Job
	for _, v := range slices.Backward(in.Versions) {
		if at := madeAt(v.Job, earlier, in.DeploymentOf(v.Number)); !at.IsZero() {
			moments = append(moments, Moment{Time: at, Message: in.submission(v)})
		}
		earlier = append(earlier, v.Job)
	}
	for _, d := range in.Deployments {
		if text, at := deploymentNews(d), in.changedAt(d); text != "" && at > 0 {
			failed := d.Status == api.DeploymentStatusFailed
			moments = append(moments, Moment{Time: time.Unix(0, at), Message: fmt.Sprintf("version %d: %s", d.JobVersion, text), Trouble: failed})
		}
	}
	for _, a := range in.Allocs {
		moments = append(moments, momentsOf(a)...)
	}
	slices.SortStableFunc(moments, func(a, b Moment) int { return a.Time.Compare(b.Time) })
	moments = moments[max(0, len(moments)-momentsKept):]
	for i := range moments {
		moments[i].Message = in.redactor.Text(moments[i].Message)
	}
	return moments
}

// changedAt returns when a deployment last changed, or 0. Old servers do not time
// deployments, and newer ones erase the time when one fails; both evaluate the job then.
func (in inspection) changedAt(d *api.Deployment) int64 {
	if d.ModifyTime > 0 || d.Status != api.DeploymentStatusFailed {
		return d.ModifyTime
	}
	var latest int64
	for _, e := range in.Evals {
		if e.DeploymentID == d.ID && e.TriggeredBy == "deployment-watcher" && e.CreateIndex <= d.ModifyIndex {
			latest = max(latest, e.CreateTime)
		}
	}
	return latest
}

func (in inspection) submission(v state.Version) string {
	if ptr.Value(v.Job.Stop) {
		return fmt.Sprintf("version %d stops the job", v.Number)
	}
	for _, earlier := range in.Versions {
		if earlier.Number < v.Number && earlier.Spec == v.Spec {
			return fmt.Sprintf("version %d submitted, with the tasks of version %d", v.Number, earlier.Number)
		}
	}
	return fmt.Sprintf("version %d submitted", v.Number)
}

func deploymentNews(d *api.Deployment) string {
	switch d.Status {
	case api.DeploymentStatusFailed:
		return state.DeploymentFailure(d)
	case api.DeploymentStatusSuccessful:
		return "its deployment succeeded"
	case api.DeploymentStatusPaused, api.DeploymentStatusCancelled:
		return "its deployment was " + d.Status
	}
	return ""
}

func momentsOf(a health.Alloc) []Moment {
	moments := []Moment{{Time: time.Unix(0, a.CreateTime), Message: "placed on " + a.NodeName}}
	if healthy, _ := a.Judged(); healthy && !a.DeploymentStatus.Timestamp.IsZero() {
		moments = append(moments, Moment{Time: a.DeploymentStatus.Timestamp, Message: "healthy"})
	}
	crashes := a.Crashes()
	for _, name := range slices.Sorted(maps.Keys(a.TaskStates)) {
		for _, e := range a.TaskStates[name].Events {
			at := time.Unix(0, e.Time)
			if text, trouble := taskNews(e, slices.Contains(crashes, health.Crash{Task: name, At: at})); text != "" {
				moments = append(moments, Moment{Time: at, Message: "task " + name + text, Trouble: trouble})
			}
		}
	}
	for i := range moments {
		moments[i].Allocation = a.ID
	}
	return moments
}

// taskNews returns what follows a task's name, or "" for the steps that every task takes.
func taskNews(e *api.TaskEvent, crash bool) (text string, trouble bool) {
	switch e.Type {
	case api.TaskReceived, api.TaskSetup, api.TaskKilling:
		if !e.FailsTask {
			return "", false
		}
	case api.TaskStarted:
		return " started", false
	case api.TaskRestarting, api.TaskNotRestarting, health.EventUnhealthy:
		return ": " + health.Message(e), e.Type != api.TaskRestarting
	case api.TaskKilled:
		return " stopped", false
	case api.TaskTerminated:
		if !crash && e.ExitCode != 0 {
			return "", false // it was told to stop
		}
		return " " + health.Exit(e), crash
	}
	return strings.TrimSuffix(": "+strings.ToLower(e.Type)+": "+health.Message(e), ": "), e.FailsTask || health.FailsStart(e)
}
