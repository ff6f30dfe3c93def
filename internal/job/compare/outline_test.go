package compare

import (
	"testing"

	"github.com/hashicorp/nomad/api"
)

// Ledgers hold these digests.
func TestAnOutlineStaysTheSame(t *testing.T) {
	task := &api.Task{
		Name: "app", Driver: "docker", Config: map[string]any{"image": "shop:1", "pids_limit": 64},
		Env: map[string]string{"MODE": "fast"}, Templates: []*api.Template{{EmbeddedTmpl: new("port = 80")}},
	}
	job := &api.Job{ID: new("shop"), TaskGroups: []*api.TaskGroup{{Name: new("web"), Tasks: []*api.Task{task}}}}
	const want = "f51cb1c8"
	if got := Outline(job); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if task.Config["image"] = "shop:2"; Outline(job) == want {
		t.Error("another image has the same outline")
	}
}
