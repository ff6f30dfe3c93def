package jobdiff

import (
	"maps"
	"reflect"

	"github.com/hashicorp/nomad/api"
)

// Copy returns a job that shares no memory with j.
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
		if !v.IsNil() {
			v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
			for i := range v.Len() {
				detach(v.Index(i))
			}
		}
	case reflect.Map:
		detachMap(v)
	default:
	}
}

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
		m.SetMapIndex(key, detached(value))
	}
	v.Set(m)
}

func detached(v reflect.Value) reflect.Value {
	out := reflect.New(v.Type()).Elem()
	out.Set(v)
	detach(out)
	return out
}
