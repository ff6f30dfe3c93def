package compare

import (
	"fmt"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

func TestStoredJobEqualsItsSpec(t *testing.T) {
	t.Parallel()
	lab.EachVersion(t, func(t *testing.T, version string) {
		eachFixture(t, func(t *testing.T, spec *api.Job) {
			c := lab.Storage(t, version)
			live := c.Store(t, spec)
			wantEqual(t, live, WithoutUnsupported(spec, version))
			wantEqual(t, live, live)
			if Confirmed(live, WithoutUnsupported(spec, version), plan(t, c, spec)) {
				t.Error("a change is confirmed")
			}

			// A job that is read and registered again goes through the server's hooks twice.
			again := c.Store(t, live)
			wantEqual(t, again, WithoutUnsupported(spec, version))
			if Fingerprint(again) != Fingerprint(live) {
				t.Error("the fingerprint changed")
			}
			if Outline(live) != Outline(spec) {
				t.Error("the stored job has another outline than its spec")
			}
		})
	})
}

func TestChangesThatNomadsDiffMisses(t *testing.T) {
	t.Parallel()
	edits := map[string]func(j *api.Job){
		"spread[${node.datacenter}].target[west].percent":   func(j *api.Job) { j.Spreads[0].SpreadTarget[0].Percent = 70 },
		"group[web].spread[${meta.rack}].weight":            func(j *api.Job) { j.TaskGroups[0].Spreads[0].Weight = new(int8(30)) },
		"group[web].volume[data].mount_options.mount_flags": func(j *api.Job) { j.TaskGroups[0].Volumes["data"].MountOptions.MountFlags = nil },
		"group[web].task[app].restart.attempts": func(j *api.Job) {
			j.TaskGroups[0].Tasks[0].RestartPolicy = &api.RestartPolicy{Attempts: new(1)}
		},
		"group[web].task[app].csi_plugin.id": func(j *api.Job) {
			j.TaskGroups[0].Tasks[0].CSIPluginConfig = &api.TaskCSIPluginConfig{ID: "disks", Type: "node"}
		},
		"priority": func(j *api.Job) { j.Priority = nil },
	}
	lab.EachVersion(t, func(t *testing.T, version string) {
		c, spec := lab.Storage(t, version), WithoutUnsupported(fixture(t, "group"), version)
		live := c.Store(t, spec)
		for path, edit := range edits {
			desired := Copy(spec)
			edit(desired)
			if changes := Changes(live, desired, nil); len(changes) == 0 || changes[0].Path != path {
				t.Errorf("want a change to %s, got:\n%s", path, show(changes))
			}
			if !Confirmed(live, desired, plan(t, c, desired)) {
				t.Errorf("%s is not confirmed", path)
			}
		}
	})
}

func TestScaleStopAndTagAreOneVersion(t *testing.T) {
	t.Parallel()
	lab.EachVersion(t, func(t *testing.T, version string) {
		c, spec := lab.Storage(t, version), WithoutUnsupported(fixture(t, "group"), version)
		jobs, first := c.API.Jobs(), c.Store(t, spec)
		want := func(changes string) {
			t.Helper()
			live := c.Job(t, "group")
			if got := show(Changes(live, spec, nil)); got != changes {
				t.Errorf("got:\n%swant:\n%s", got, changes)
			}
			if Fingerprint(live) != Fingerprint(first) {
				t.Error("the fingerprint changed")
			}
		}
		if version != lab.Oldest {
			_, err := jobs.TagVersion("group", 0, "good", "", nil)
			lab.Must(t, err)
			want("")
		}
		_, _, err := jobs.Scale("group", "web", new(5), "", false, nil, nil)
		lab.Must(t, err)
		want("edited group[web].count: 5 -> 3\n")
		_, _, err = jobs.Deregister("group", false, nil)
		lab.Must(t, err)
		want("edited group[web].count: 5 -> 3\nedited stop: true -> false\n")

		spec.Meta["jobctl_force"] = "1"
		forced := c.Store(t, spec)
		wantEqual(t, first, forced)
		if Fingerprint(forced) == Fingerprint(first) {
			t.Error("jobctl's own meta is not in the fingerprint")
		}
	})
}

func TestSystemJobLosesItsDefaultUpdateBlock(t *testing.T) {
	t.Parallel()
	lab.EachVersion(t, func(t *testing.T, version string) {
		spec := fixture(t, "paced")
		spec.Update = &api.UpdateStrategy{}
		live := lab.Storage(t, version).Store(t, spec)
		spec.Update = nil
		if got, want := Equal(live, WithoutUnsupported(spec, version)), version == lab.Latest; got != want {
			t.Errorf("Equal is %v: from 1.11 on, and only then, no block means the default one", got)
		}
	})
}

func TestSidecarEditedByHand(t *testing.T) {
	t.Parallel()
	c, spec := lab.Storage(t, lab.Latest), fixture(t, "connect")
	edited := c.Store(t, spec)
	lookupTask(edited.TaskGroups[0], "connect-proxy-connect-api").Resources.MemoryMB = new(512)
	if live := c.Store(t, edited); Equal(live, spec) || !Confirmed(live, spec, plan(t, c, spec)) {
		t.Error("the edit goes unnoticed")
	}
}

func TestServersOwnDefaults(t *testing.T) {
	t.Parallel()
	for _, version := range []string{lab.Latest, lab.Middle} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			c := lab.New(t, lab.Options{Version: version, ServerHCL: fmt.Sprintf(`
				server {
				  num_schedulers       = 0
				  job_default_priority = 60
				}
				consul {
				  service_identity { aud = ["consul.io"] }
				  task_identity { aud = ["consul.io"] }
				}
				vault {
				  enabled = true
				  address = %q
				  default_identity { aud = ["vault.io"] }
				}`, lab.ConsulURL())})
			spec := fixture(t, "configured/identities")
			spec.Priority = new(0) // asks for the server's; unset means 50
			live := c.Store(t, spec)
			if Equal(live, spec) {
				t.Fatal("the server added nothing")
			}
			if Confirmed(live, spec, plan(t, c, spec)) {
				t.Error("a change is confirmed")
			}
			if got := show(Changes(live, AsStored(live, spec, nil), nil)); got != "edited priority: 60 -> 50\n" {
				t.Errorf("with no diff from the server:\n%s", got)
			}

			edited := Copy(spec)
			edited.TaskGroups[0].Tasks[0].User = "app"
			if got := show(Changes(live, AsStored(live, edited, plan(t, c, edited)), nil)); got != "added group[web].task[app].user: app\n" {
				t.Errorf("beside a real change:\n%s", got)
			}

			own := &api.WorkloadIdentity{Name: "vault_default", Audience: []string{"shop"}}
			for name, set := range map[string]func(j *api.Job){
				"priority":         func(j *api.Job) { j.Priority = new(70) },
				"task identity":    func(j *api.Job) { j.TaskGroups[0].Tasks[0].Identities = []*api.WorkloadIdentity{own} },
				"service identity": func(j *api.Job) { j.TaskGroups[0].Services[0].Identity = own },
			} {
				before := Copy(spec)
				set(before)
				if !Confirmed(c.Store(t, before), spec, plan(t, c, spec)) {
					t.Errorf("removing the spec's own %s is not confirmed", name)
				}
			}
		})
	}
}
