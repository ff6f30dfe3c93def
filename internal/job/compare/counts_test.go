package compare

import (
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/ptr"
)

func TestKeepCounts(t *testing.T) {
	t.Parallel()
	scaling := func(enabled bool, least, most int64) *api.ScalingPolicy {
		return &api.ScalingPolicy{Enabled: &enabled, Min: &least, Max: &most}
	}
	for name, tc := range map[string]struct {
		group api.TaskGroup
		want  int
	}{
		"a count of its own": {api.TaskGroup{Count: new(2)}, 2},
		"no count":           {api.TaskGroup{}, 5},
		"scaled":             {api.TaskGroup{Count: new(2), Scaling: scaling(true, 1, 9)}, 5},
		"above the new max":  {api.TaskGroup{Count: new(2), Scaling: scaling(true, 1, 4)}, 4},
		"below the new min":  {api.TaskGroup{Scaling: scaling(true, 6, 9)}, 6},
		"scaling disabled":   {api.TaskGroup{Count: new(2), Scaling: scaling(false, 1, 9)}, 2},
	} {
		tc.group.Name = new("web")
		KeepCounts(&api.Job{TaskGroups: []*api.TaskGroup{&tc.group}}, &api.Job{TaskGroups: []*api.TaskGroup{{Name: new("web"), Count: new(5)}}})
		if got := ptr.Value(tc.group.Count); got != tc.want {
			t.Errorf("%s: got %d, want %d", name, got, tc.want)
		}
	}
}
