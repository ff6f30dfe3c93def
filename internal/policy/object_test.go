package policy

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/decide"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/object"
)

func TestAnObjectIsJudgedByItsRecordAndWhatCouldBeSeen(t *testing.T) {
	us := record.Owner{Project: "shop"}
	want := &object.Object{Key: object.Key{Kind: object.Variable, Namespace: "shop", Name: "db"}, Hash: "new"}
	live := &object.Live{Key: want.Key, Index: 9, Created: 3}
	same, other := object.Record{Owner: us, Hash: "new", Index: 7}, object.Record{Owner: us, Hash: "old", Index: 9}
	announced := same
	announced.Intent = object.Updating
	differs, denied := object.Difference{Changes: []object.Change{{Path: "items.a"}}}, errors.New("denied")
	for name, c := range map[string]struct {
		state object.State
		goal  decide.Goal
		want  string
	}{
		"new":                      {want: "create new"},
		"equal, with no record":    {state: object.State{Live: live}, want: "none synced"},
		"changed in Git":           {state: object.State{Record: other, Live: live, Difference: differs}, want: "update changed"},
		"edited in Nomad":          {state: object.State{Record: same, Live: live, Difference: differs}, want: "update drifted"},
		"deleted in Nomad":         {state: object.State{Record: same}, want: "create drifted"},
		"moved and encrypted":      {state: object.State{Record: same, Live: live, Difference: object.Difference{Unknown: true}}, want: "update drifted"},
		"listed, but not readable": {state: object.State{Record: other, Live: live, Unread: denied}, want: "update changed"},
		"unseen, same file":        {state: object.State{Record: same, Unread: denied}, want: "none unchecked"},
		"unseen, after a kill":     {state: object.State{Record: announced, Unread: denied}, want: "update changed"},
		"needs a new one":          {state: object.State{Record: other, Live: live, Difference: object.Difference{Refusal: "no"}}, want: "hold changed"},
		"older commit":             {state: object.State{Record: other}, goal: decide.Goal{Behind: "older"}, want: "hold ahead"},
		"another's":                {state: object.State{Record: object.Record{Owner: record.Owner{Project: "x"}}}, want: "refused"},
		"another's, adopted":       {state: object.State{Record: object.Record{Owner: record.Owner{Project: "x"}}}, goal: decide.Goal{Adopt: true}, want: "create new"},
		"another's, pruned":        {state: object.State{Record: object.Record{Owner: record.Owner{Project: "x"}, Pruned: true}}, want: "create new"},
	} {
		c.goal.Owner = us
		verdict, err := JudgeObject(want, c.state, c.goal)
		got := fmt.Sprint(verdict.Action, " ", verdict.Sync)
		if err != nil {
			got = "refused"
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestAClaimOnAVolumeLeavesItsRecordAlone(t *testing.T) {
	for kind, wantIndex := range map[object.Kind]uint64{object.Volume: 7, object.Namespace: 9} {
		want := &object.Object{Key: object.Key{Kind: kind, Name: "x"}, Hash: "h"}
		r := CoverObject(want, object.Record{Hash: "h", Index: 7, Created: 3}, &object.Live{Index: 9, Created: 3}, decide.Goal{})
		if r.Index != wantIndex {
			t.Errorf("the record of a %s has index %d, want %d", kind, r.Index, wantIndex)
		}
	}
}

func jobWith(id string, g *api.TaskGroup, dependsOn ...job.Key) object.Job {
	return object.Job{Key: job.Key{Namespace: "shop", ID: id}, Spec: &api.Job{TaskGroups: []*api.TaskGroup{g}}, DependsOn: dependsOn}
}

func inShop(kind object.Kind, name string) *object.Object {
	return &object.Object{Key: object.Key{Kind: kind, Namespace: "shop", Name: name}}
}

func TestAJobNeedsTheObjectsThatItNamesOrThatNameIt(t *testing.T) {
	web := jobWith("web", &api.TaskGroup{
		Volumes: map[string]*api.VolumeRequest{"a": {Source: "data", PerAlloc: true}, "b": {Source: "logs"}},
		Tasks: []*api.Task{{Templates: []*api.Template{
			{EmbeddedTmpl: new(`{{ if nomadVarExists "optional" }}{{ nomadVar "optional" }}{{ end }}`)},
			{EmbeddedTmpl: new(`{{ nomadVar "quiet" }}{{ nomadVar "db@other" }}`), ChangeMode: new("noop")},
		}}},
	})
	needed := []*object.Object{
		{Key: object.Key{Kind: object.Namespace, Name: "shop"}},
		{Key: object.Key{Kind: object.Policy, Name: "web"}, Workload: object.Workload{Namespace: "shop", Job: "web"}},
		{Key: object.Key{Kind: object.Variable, Namespace: "other", Name: "db"}},
		inShop(object.Variable, "nomad/jobs/web"), inShop(object.Variable, "nomad/jobs/web/g/t"),
		inShop(object.Variable, "optional"), inShop(object.Variable, "quiet"),
		inShop(object.Volume, "data[0]"), inShop(object.Volume, "logs"),
	}
	apart := []*object.Object{
		{Key: object.Key{Kind: object.NodePool, Name: "gpu"}},
		{Key: object.Key{Kind: object.Policy, Name: "elsewhere"}, Workload: object.Workload{Namespace: "other", Job: "web"}},
		inShop(object.Variable, "nomad/jobs/web2"), inShop(object.Variable, "db"), inShop(object.Volume, "data"), inShop(object.Volume, "logs[0]"),
	}
	needs := NewObjectNeeds(&object.Project{Jobs: []object.Job{web}}, slices.Concat(apart, needed))
	if got := needs.OfJob(web.Key); !slices.EqualFunc(got, needed, func(k object.Key, o *object.Object) bool { return k == o.Key }) {
		t.Errorf("the job needs %v", got)
	}
	for name, restarts := range map[string]bool{"optional": true, "quiet": false} {
		if got := needs.Readers(inShop(object.Variable, name).Key); !slices.Equal(got, []Reader{{web.Key, restarts}}) {
			t.Errorf("the readers of %s are %+v", name, got)
		}
	}
}

func TestAVolumeWaitsForItsPluginUnlessThatWaitsForTheVolume(t *testing.T) {
	runsPlugin := []*api.Task{{CSIPluginConfig: &api.TaskCSIPluginConfig{ID: "nfs"}}}
	mounts := map[string]*api.VolumeRequest{"v": {Source: "data"}}
	db := jobWith("db", &api.TaskGroup{Volumes: mounts})
	node := jobWith("node", &api.TaskGroup{Tasks: runsPlugin})
	jobs := []object.Job{
		db, node,
		jobWith("mounts", &api.TaskGroup{Tasks: runsPlugin, Volumes: mounts}),
		jobWith("after-db", &api.TaskGroup{Tasks: runsPlugin}, db.Key),
	}
	volume := inShop(object.Volume, "data")
	volume.Plugin = "nfs"
	if got := NewObjectNeeds(&object.Project{Jobs: jobs}, []*object.Object{volume}).Plugins(volume); !slices.Equal(got, []job.Key{node.Key}) {
		t.Errorf("the volume waits for %v", got)
	}
}
