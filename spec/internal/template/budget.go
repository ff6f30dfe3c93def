package template

import (
	"reflect"
	"time"
)

// All work is counted in bytes of data, or their like in time, so that a template
// is refused on every machine or on none.
const (
	budget = 128 << 20
	// maxValue bounds one value, and the output.
	maxValue = 8 << 20

	stepCost    = 64 // one node of a template
	nodeCost    = 16 // one word of an action
	valueCost   = 16 // one value, beside its text
	callCost    = 256
	includeCost = 8 << 10

	// maxDepth bounds templates within templates, and values within values.
	maxDepth = 200
	// maxNesting bounds blocks and parentheses. Each "else if" is a block in a block.
	maxNesting = 200
	// maxTags bounds the stack of the parser, which has no limit on nesting.
	maxTags = 20000
	// maxTime catches work that the budget does not see, such as comparing long strings.
	maxTime = 3 * time.Second
)

// A limitError says that a template has run away.
type limitError string

func (e limitError) Error() string { return string(e) }

const (
	errTooMuchWork limitError = "it is past the limit on work for one template; look for a loop that runs too often, or for keys and hashes made in a loop"
	errTooLarge    limitError = "it makes a text or list past the limit of 8 MiB, or a dict that holds itself; look for a count that is too high"
	errTooDeep     limitError = "templates call each other past the limit of 200 levels; look for one that calls itself without end"
)

func (r *Run) charge(cost int) error {
	r.spent += cost
	if r.spent > budget {
		return errTooMuchWork
	}
	return nil
}

// ChargeValue counts a value against the budget.
func (r *Run) ChargeValue(value any) error {
	n := size(reflect.ValueOf(value), 0, maxValue)
	if n > maxValue {
		return errTooLarge
	}
	return r.charge(n)
}

// TooLarge reports whether a value is past the limit for one.
func TooLarge(value any) bool { return size(reflect.ValueOf(value), 0, maxValue) > maxValue }

// reach notes that execution has come to a mark.
func (r *Run) reach(m *mark) error {
	if m.file.Path != "" { // a string given to tpl has no place but its caller's
		r.current = m
	}
	r.depth += m.depth
	switch {
	case r.depth > maxDepth:
		return errTooDeep
	case time.Until(r.deadline) < 0:
		return errTooMuchWork
	}
	return r.charge(m.cost)
}

// size counts shared parts each time they occur, as printing would, and gives up above limit.
func size(v reflect.Value, depth, limit int) int {
	if depth > maxDepth {
		return limit + 1
	}
	n := valueCost + depth // what an indented print adds
	switch v.Kind() {
	case reflect.Interface:
		return size(v.Elem(), depth, limit)
	case reflect.String:
		n += v.Len()
	case reflect.Slice:
		for i := 0; n <= limit && i < v.Len(); i++ {
			n += size(v.Index(i), depth+1, limit-n)
		}
	case reflect.Map:
		for it := v.MapRange(); n <= limit && it.Next(); {
			n += size(it.Key(), depth+1, limit-n)
			n += size(it.Value(), depth+1, limit-n)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			n += size(v.Field(i), depth+1, limit-n)
		}
	default:
	}
	return n
}

// metered returns fn with its arguments and its result charged for. It fails by a
// panic, which text/template turns into an error, as not every function returns one.
func (r *Run) metered(name string, fn any) any {
	f := reflect.ValueOf(fn)
	call := f.Call
	if f.Type().IsVariadic() {
		call = f.CallSlice
	}
	return reflect.MakeFunc(f.Type(), func(args []reflect.Value) []reflect.Value {
		must(r.chargeCall(name, args))
		r.lastCall = functionCall{name, args}
		results := call(args)
		must(r.ChargeValue(results[0].Interface()))
		return results
	}).Interface()
}

func (r *Run) chargeCall(name string, args []reflect.Value) error {
	given := 0
	for _, arg := range args {
		given += size(arg, 0, 2*maxValue)
	}
	if given > 2*maxValue || growth(name, args) > maxValue {
		return errTooLarge
	}
	if time.Until(r.deadline) < 0 {
		return errTooMuchWork
	}
	if err := r.charge(callCost + given); err != nil {
		return err
	}
	return r.chargeWork(name, args)
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}
