package jobspec

import (
	"cmp"
	"encoding/json"
	"errors"
	"reflect"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/ptr"
	"github.com/jobctl/jobctl/spec/internal/syntax"
)

// DecodeAPI reads a job in the JSON of Nomad's API, with or without the Job wrapper.
func DecodeAPI(name string, src []byte) (Result, hcl.Diagnostics) {
	if diags := syntax.CheckJSON(name, src); diags != nil {
		return Result{}, diags
	}
	var either struct {
		Wrapped *api.Job `json:"Job"`
		api.Job
	}
	if err := json.Unmarshal(src, &either); err != nil {
		if bad, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			return Result{}, syntax.Errorf(syntax.At(name, src, int(bad.Offset)-1), "%s has an unsuitable value: Nomad's API wants %s", bad.Field, jsonKind(bad.Type))
		}
		return Result{}, syntax.Errorf(syntax.Whole(name), "not a job for Nomad's API: %v", err)
	}
	job := either.Wrapped
	if job == nil {
		job = &either.Job
	}
	if job.ID == nil {
		return Result{}, syntax.Errorf(syntax.Whole(name), `the job has no "ID"; add one`)
	}
	if field := nullElement(job); field != "" {
		return Result{}, syntax.Errorf(syntax.Whole(name), "%s holds a null; remove it", field)
	}
	return Result{Job: job, Tokens: tokensIn(src)}, nil
}

// tokensIn reads the fields that the api package no longer has. One that is no string is
// ignored, as unknown fields are.
func tokensIn(src []byte) Tokens {
	var either struct {
		Wrapped *Tokens `json:"Job"`
		Tokens
	}
	_ = json.Unmarshal(src, &either)
	tokens := *cmp.Or(either.Wrapped, &either.Tokens)
	// Nomad up to 1.9 exports every job with both fields empty.
	if ptr.Value(tokens.ConsulToken)+ptr.Value(tokens.VaultToken) == "" {
		return Tokens{}
	}
	return tokens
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
