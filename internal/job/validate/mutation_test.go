package validate

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/compare"
	"github.com/jobctl/jobctl/internal/lab"
)

var (
	someTexts = []string{"", "x", "a", "http", "80", "batch", "system", "sysbatch", "nomad", "driver", "script", "delay", "constant", "signal", "csi", "${meta.x}"}
	someInts  = []int64{-2, -1, 0, 1, 2, 9, 10, 100, 101}
	someTimes = []time.Duration{-time.Second, 0, time.Second, 5 * time.Second, 15 * time.Second, 5 * time.Minute, 10 * time.Minute, time.Hour}
)

// fieldsOf returns the fields of v's blocks that hold something, and the numbers and switches that do not.
func fieldsOf(v reflect.Value) (fields []reflect.Value) {
	switch v = reflect.Indirect(v); v.Kind() {
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.Tag.Get("hcl") != "" && (!value.IsZero() || isNumberOrSwitch(value.Type())) {
				fields = slices.Concat(fields, []reflect.Value{value}, fieldsOf(value))
			}
		}
	case reflect.Slice:
		for i := range v.Len() {
			fields = append(fields, fieldsOf(v.Index(i))...)
		}
	case reflect.Map:
		if volumes, ok := v.Interface().(map[string]*api.VolumeRequest); ok {
			for _, name := range slices.Sorted(maps.Keys(volumes)) {
				fields = append(fields, fieldsOf(reflect.ValueOf(volumes[name]))...)
			}
		}
	default:
	}
	return fields
}

func isNumberOrSwitch(t reflect.Type) bool {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t.Kind() == reflect.Bool || reflect.Zero(t).CanInt()
}

func pick[T any](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }

// mutate gives an attribute a value near a limit, removes a block, or repeats one.
func mutate(r *rand.Rand, v reflect.Value) {
	switch {
	case v.Kind() == reflect.Pointer && v.Type().Elem().Kind() != reflect.Struct:
		v.Set(reflect.New(v.Type().Elem()))
		mutate(r, v.Elem())
	case v.Type() == reflect.TypeFor[time.Duration]():
		v.SetInt(int64(pick(r, someTimes)))
	case v.CanInt():
		v.SetInt(pick(r, someInts))
	case v.Kind() == reflect.String:
		v.SetString(pick(r, someTexts))
	case v.Kind() == reflect.Bool:
		v.SetBool(r.IntN(2) == 0)
	case v.Kind() == reflect.Slice && r.IntN(2) == 0:
		v.Set(reflect.Append(v, v.Index(0)))
	default:
		v.SetZero()
	}
}

func TestNoMutationThatNomadAcceptsIsRefused(t *testing.T) {
	t.Parallel()
	var seeds []*api.Job
	for _, samples := range []map[string]sample{sound, mistakes} {
		for _, name := range slices.Sorted(maps.Keys(samples)) {
			seeds = append(seeds, load(t, samples[name].hcl()))
		}
	}
	lab.EachVersion(t, func(t *testing.T, version string) {
		c, r := lab.Storage(t, version), rand.New(rand.NewPCG(1, 2))
		refused := 0
		for range 1000 {
			job := compare.Copy(pick(r, seeds))
			for range 1 + r.IntN(2) {
				mutate(r, pick(r, fieldsOf(reflect.ValueOf(job))))
			}
			messages := refusals(job)
			if len(messages) == 0 {
				continue
			}
			refused++
			if verdict(t, c, job) == "" {
				text, _ := json.Marshal(job)
				t.Errorf("Nomad accepts what is refused with %q:\n%s", messages, text)
			}
		}
		if refused < 250 {
			t.Errorf("only %d mutations were refused", refused)
		}
	})
}
