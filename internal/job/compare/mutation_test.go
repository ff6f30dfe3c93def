package compare

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

// A mutation changes one field of a job, which its route of indexes and keys leads to.
type mutation struct {
	id    string // Type.Field
	route []reflect.Value
}

// mutations finds every field that v has, without the help of the schema under test.
func mutations(v reflect.Value, route []reflect.Value) []mutation {
	step := func(s reflect.Value) []reflect.Value { return append(route[:len(route):len(route)], s) }
	var all []mutation
	switch v = reflect.Indirect(v); v.Kind() {
	case reflect.Struct:
		for f := range v.Type().Fields() {
			to := step(reflect.ValueOf(f.Index[0]))
			all = append(all, mutation{v.Type().Name() + "." + f.Name, to})
			all = append(all, mutations(v.FieldByIndex(f.Index), to)...)
		}
	case reflect.Slice:
		for i := range v.Len() {
			all = append(all, mutations(v.Index(i), step(reflect.ValueOf(i)))...)
		}
	case reflect.Map:
		for _, key := range sortedKeys(v) {
			all = append(all, mutations(v.MapIndex(key), step(key))...)
		}
	default:
	}
	return all
}

func (m mutation) apply(job *api.Job) *api.Job {
	job = Copy(job)
	v := reflect.ValueOf(job)
	for _, step := range m.route {
		switch v = reflect.Indirect(v); v.Kind() {
		case reflect.Struct:
			v = v.Field(int(step.Int()))
		case reflect.Slice:
			v = v.Index(int(step.Int()))
		default:
			v = v.MapIndex(step)
		}
	}
	mutate(v)
	return job
}

// mutate changes an attribute, removes a block that is there, and adds one that is not.
func mutate(v reflect.Value) {
	switch {
	case innermost(v.Type()).Kind() == reflect.Struct && v.Kind() != reflect.Struct && !v.IsZero() && (v.Kind() == reflect.Pointer || v.Len() > 0):
		v.SetZero()
	case v.Kind() == reflect.Pointer:
		if v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		mutate(v.Elem())
	case v.Kind() == reflect.Slice:
		v.Set(reflect.Append(v, mutated(v.Type().Elem())))
	case v.Kind() == reflect.Map:
		if v.IsNil() {
			v.Set(reflect.MakeMap(v.Type()))
		}
		v.SetMapIndex(reflect.ValueOf("x"), mutated(v.Type().Elem()))
	case v.Kind() == reflect.Struct && v.NumField() > 0:
		mutate(v.Field(0))
	case v.Kind() == reflect.Interface:
		v.Set(reflect.ValueOf("x"))
	case v.Kind() == reflect.String:
		v.SetString(v.String() + "x")
	case v.Kind() == reflect.Bool:
		v.SetBool(!v.Bool())
	case v.Type() == reflect.TypeFor[time.Duration]():
		v.SetInt(v.Int() + int64(7*time.Second))
	case v.CanInt():
		v.SetInt(v.Int() + 7)
	case v.CanUint():
		v.SetUint(v.Uint() + 7)
	}
}

func mutated(t reflect.Type) reflect.Value {
	v := reflect.New(t).Elem()
	mutate(v)
	return v
}

// What a server sets, drops, or has moved into other blocks by the time it stores a job.
var notOfTheSpec = set(`Job.ParentID Job.Dispatched Job.DispatchIdempotencyToken Job.NomadTokenID Job.Status Job.StatusDescription
	Job.Stable Job.Version Job.SubmitTime Job.CreateIndex Job.ModifyIndex Job.JobModifyIndex Job.VersionTag
	Job.ConsulNamespace Job.VaultNamespace Job.Reschedule Job.Migrate
	ScalingPolicy.ID ScalingPolicy.Namespace ScalingPolicy.Target ScalingPolicy.CreateIndex ScalingPolicy.ModifyIndex
	VolumeRequest.Name VolumeRequest.ExtraKeysHCL CSIMountOptions.ExtraKeysHCL ConsulGatewayBindAddress.Name
	Resources.DiskMB LogConfig.Enabled NetworkResource.Device ServiceCheck.Advertise ConsulProxy.ExposeConfig`)

var sameVersion = set(`Job.Stop TaskGroup.Count ScalingPolicy.Enabled`)

func TestEveryFieldOfAStoredJobCounts(t *testing.T) {
	t.Parallel()
	c := lab.Storage(t, lab.Latest)
	enterprise := fixture(t, "configured/enterprise")
	enterprise.Canonicalize()
	jobs := []*api.Job{enterprise}
	for _, name := range fixtures(t) {
		jobs = append(jobs, c.Store(t, fixture(t, name)))
	}
	noticed := map[string]bool{}
	for _, live := range jobs {
		for _, m := range mutations(reflect.ValueOf(live), nil) {
			if noticed[m.id] {
				continue
			}
			changed := m.apply(live)
			noticed[m.id] = !Equal(live, changed)
			if listed := Changes(live, changed, nil); noticed[m.id] != (len(listed) > 0) {
				t.Errorf("%s: Equal and Compare disagree:\n%s", m.id, show(listed))
			}
			if noticed[m.id] && !sameVersion[m.id] && Fingerprint(live) == Fingerprint(changed) {
				t.Errorf("%s is not in the fingerprint", m.id)
			}
		}
	}
	for id, seen := range noticed {
		if !seen && !notOfTheSpec[id] {
			t.Errorf("a change to %s goes unnoticed", id)
		}
	}
	if len(noticed) < 400 {
		t.Errorf("the fixtures reach only %d fields", len(noticed))
	}
}

// The server is the judge: whatever it makes of a changed spec must equal that
// spec, and a spec that makes it store something else must be a confirmed change.
func TestServerAgreesOnEveryField(t *testing.T) {
	t.Parallel()
	lab.EachVersion(t, func(t *testing.T, version string) {
		c := lab.Storage(t, version)
		var specs []*api.Job
		for _, name := range fixtures(t) {
			specs = append(specs, fixture(t, name))
		}
		// Each field is tried in the smallest job that has it.
		slices.SortStableFunc(specs, func(a, b *api.Job) int { return len(content(t, a)) - len(content(t, b)) })
		accepted, refusals := map[string]bool{}, map[string]int{}
		for _, spec := range specs {
			live := c.Store(t, spec)
			for _, m := range mutations(reflect.ValueOf(spec), nil) {
				_, varies := releases[m.id]
				if accepted[m.id] || refusals[m.id] == 2 || elsewhere[m.id] || (version != lab.Latest && !varies && !strings.HasPrefix(m.id, "Job.")) {
					continue
				}
				if accepted[m.id] = judge(t, c, m.id, live, m.apply(spec)); accepted[m.id] {
					live = c.Store(t, spec)
				} else {
					refusals[m.id]++
				}
			}
		}
	})
}

// judge reports whether the server accepted the changed spec.
func judge(t *testing.T, c *lab.Cluster, id string, live, changed *api.Job) bool {
	response, _, err := c.API.Jobs().Plan(changed, true, nil)
	if err != nil {
		return false
	}
	if _, _, err := c.API.Jobs().Register(changed, nil); err != nil {
		return false
	}
	stored, desired := c.Job(t, *live.ID), WithoutUnsupported(changed, c.Version)
	if changes := Changes(stored, desired, nil); len(changes) > 0 {
		t.Errorf("%s: the spec differs from what was stored:\n%s", id, show(changes))
	}
	confirmed := Confirmed(live, desired, response.Diff)
	if differs := content(t, stored) != content(t, live); differs != confirmed && (confirmed || !inert[id]) {
		t.Errorf("%s: the stored job changed: %v; confirmed: %v\n%s", id, differs, confirmed, show(Changes(live, desired, nil)))
	}
	return true
}

// content is a stored job without what changes from one registration to the next.
func content(t testing.TB, job *api.Job) string {
	job = Copy(job)
	job.Version, job.SubmitTime, job.ModifyIndex, job.JobModifyIndex, job.Status, job.VersionTag = nil, nil, nil, nil, nil, nil
	for _, g := range job.TaskGroups {
		policies := []*api.ScalingPolicy{g.Scaling}
		for _, task := range g.Tasks {
			policies = append(policies, task.ScalingPolicies...)
		}
		for _, p := range policies {
			if p != nil {
				p.ID, p.CreateIndex, p.ModifyIndex = "", 0, 0
			}
		}
	}
	encoded, err := json.Marshal(job)
	lab.Must(t, err)
	return strings.NewReplacer("[]", "null", "{}", "null").Replace(string(encoded))
}

var (
	// These name another job.
	elsewhere = set(`Job.ID Job.Namespace Job.Region`)
	// Only a JSON jobspec can set these in a way that a server stores to no effect.
	inert = set(`Job.VaultNamespace Port.Value VolumeRequest.Name`)
)
