package jobspec

import (
	"encoding/json"
	"errors"
	"reflect"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/spec/internal/syntax"
)

// DecodeAPI reads a job in the JSON of Nomad's API, with or without the Job wrapper.
func DecodeAPI(name string, src []byte) (*api.Job, hcl.Diagnostics) {
	if diags := syntax.CheckJSON(name, src); diags != nil {
		return nil, diags
	}
	var either struct {
		Wrapped *api.Job `json:"Job"`
		api.Job
	}
	if err := json.Unmarshal(src, &either); err != nil {
		if bad, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			return nil, syntax.Errorf(syntax.At(name, src, int(bad.Offset)-1), "%s has an unsuitable value: Nomad's API wants %s", bad.Field, jsonKind(bad.Type))
		}
		return nil, syntax.Errorf(syntax.Whole(name), "not a job for Nomad's API: %v", err)
	}
	job := either.Wrapped
	if job == nil {
		job = &either.Job
	}
	if job.ID == nil {
		return nil, syntax.Errorf(syntax.Whole(name), `the job has no "ID"; add one`)
	}
	if field := nullElement(job); field != "" {
		return nil, syntax.Errorf(syntax.Whole(name), "%s holds a null; remove it", field)
	}
	return job, nil
}

// nullElement names a list or map that holds a nil pointer, on which nomad/api panics.
func nullElement(job *api.Job) string { return findNull(reflect.ValueOf(job), "Job") }

func findNull(v reflect.Value, name string) string {
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() {
			return findNull(v.Elem(), name)
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if found := findNull(value, field.Name); found != "" {
				return found
			}
		}
	case reflect.Slice, reflect.Map:
		for _, element := range v.Seq2() {
			if element.Kind() == reflect.Pointer && element.IsNil() {
				return name
			}
			if found := findNull(element, name); found != "" {
				return found
			}
		}
	}
	return ""
}

func jsonKind(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "an array"
	case reflect.Struct, reflect.Map:
		return "an object"
	}
	if t == durationType {
		return "a number of nanoseconds"
	}
	return "a whole number"
}
