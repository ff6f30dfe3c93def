// Package digest hashes a job. Clusters store the result, so the encoding must
// never change.
package digest

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"reflect"
	"slices"
	"strconv"
	"sync"

	"github.com/hashicorp/nomad/api"
)

// Job returns the SHA-256, in hex, of what a job sets. Unset fields leave no trace,
// so a field that a later API adds changes nothing until it is used.
func Job(job *api.Job) string {
	sum := sha256.Sum256(appendValue(make([]byte, 0, 4096), reflect.ValueOf(job)))
	return hex.EncodeToString(sum[:])
}

func appendValue(b []byte, v reflect.Value) []byte {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		if v.IsNil() {
			return append(b, 'n')
		}
		return appendValue(b, v.Elem())
	case reflect.Struct:
		b = append(b, '{')
		for _, f := range fieldsOf(v.Type()) {
			if value := v.Field(f.index); !unset(value) {
				b = appendValue(appendString(b, f.name), value)
			}
		}
		return append(b, '}')
	case reflect.Map:
		keys := v.MapKeys()
		slices.SortFunc(keys, func(x, y reflect.Value) int { return cmp.Compare(x.String(), y.String()) })
		b = append(b, '{')
		for _, key := range keys {
			b = appendValue(appendString(b, key.String()), v.MapIndex(key))
		}
		return append(b, '}')
	case reflect.Slice:
		b = append(b, '[')
		for i := range v.Len() {
			b = appendValue(b, v.Index(i))
		}
		return append(b, ']')
	case reflect.String:
		return appendString(b, v.String())
	case reflect.Bool:
		return strconv.AppendBool(b, v.Bool())
	}
	return append(appendNumber(append(b, '#'), v), ';')
}

// appendNumber writes 1 and 1.0 alike, as HCL and JSON yield different types for them.
func appendNumber(b []byte, v reflect.Value) []byte {
	switch {
	case v.CanInt():
		return strconv.AppendInt(b, v.Int(), 10)
	case v.CanUint():
		return strconv.AppendUint(b, v.Uint(), 10)
	}
	return strconv.AppendFloat(b, v.Float(), 'f', -1, 64)
}

func appendString(b []byte, s string) []byte {
	b = strconv.AppendInt(append(b, '"'), int64(len(s)), 10)
	return append(append(b, ':'), s...)
}

// unset is false for a pointer to a zero: count = 0 is not the same as no count.
func unset(v reflect.Value) bool {
	if v.Kind() == reflect.Slice || v.Kind() == reflect.Map {
		return v.Len() == 0
	}
	return v.IsZero()
}

type field struct {
	name  string
	index int
}

var fieldCache sync.Map // reflect.Type to []field

// fieldsOf sorts by name, so that the order of the struct does not matter.
func fieldsOf(t reflect.Type) []field {
	if cached, ok := fieldCache.Load(t); ok {
		return cached.([]field)
	}
	var fields []field
	for f := range t.Fields() {
		if f.IsExported() {
			fields = append(fields, field{f.Name, f.Index[0]})
		}
	}
	slices.SortFunc(fields, func(x, y field) int { return cmp.Compare(x.name, y.name) })
	fieldCache.Store(t, fields)
	return fields
}
