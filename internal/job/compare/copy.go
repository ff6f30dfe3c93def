package compare

import (
	"maps"
	"reflect"

	"github.com/hashicorp/nomad/api"
)

// Copy returns a job that shares no memory with j. It leaves out null blocks,
// which a JSON jobspec may hold and Nomad's own code trips over.
func Copy(j *api.Job) *api.Job { return clone(j) }

func clone[T any](v T) T {
	detach(reflect.ValueOf(&v).Elem())
	return v
}

// detach replaces all that v refers to with copies.
func detach(v reflect.Value) {
	switch v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			detach(v.Field(i))
		}
	case reflect.Pointer:
		if !v.IsNil() {
			v.Set(detached(v.Elem()).Addr())
		}
	case reflect.Interface:
		if kind := v.Elem().Kind(); kind == reflect.Map || kind == reflect.Slice || kind == reflect.Pointer {
			v.Set(detached(v.Elem()))
		}
	case reflect.Slice:
		detachSlice(v)
	case reflect.Map:
		detachMap(v)
	default:
	}
}

func detachSlice(v reflect.Value) {
	if v.IsNil() {
		return
	}
	out, n := reflect.MakeSlice(v.Type(), v.Len(), v.Len()), 0
	for i := range v.Len() {
		if item := v.Index(i); !null(item) {
			out.Index(n).Set(item)
			detach(out.Index(n))
			n++
		}
	}
	v.Set(out.Slice(0, n))
}

func null(v reflect.Value) bool { return v.Kind() == reflect.Pointer && v.IsNil() }

func detachMap(v reflect.Value) {
	if v.IsNil() {
		return
	}
	if m, ok := v.Addr().Interface().(*map[string]string); ok {
		*m = maps.Clone(*m)
		return
	}
	m := reflect.MakeMapWithSize(v.Type(), v.Len())
	for key, value := range v.Seq2() {
		if !null(value) {
			m.SetMapIndex(key, detached(value))
		}
	}
	v.Set(m)
}

func detached(v reflect.Value) reflect.Value {
	out := reflect.New(v.Type()).Elem()
	out.Set(v)
	detach(out)
	return out
}
