package levant

import (
	"errors"
	"reflect"

	"github.com/jobctl/jobctl/spec/internal/template"
)

// arithmetic returns a function that takes its operands in reverse, so that
// "10 | subtract 3" is 7. The result is a float if an operand is.
func arithmetic(operator byte) template.Func {
	return template.Plain(func(right, left any) (any, error) {
		a, b := reflect.ValueOf(left), reflect.ValueOf(right)
		switch {
		case !isNumber(a) || !isNumber(b):
			return nil, errors.New("it takes two numbers; turn text, such as a value from --var, into one with parseInt")
		case a.CanFloat() || b.CanFloat():
			if operator == '%' {
				return nil, errors.New("it takes whole numbers; a number from JSON becomes one with int")
			}
			return calculate(as[float64](a), operator, as[float64](b)), nil
		case a.CanUint() && b.CanUint():
			return calculateWhole(a.Uint(), operator, b.Uint())
		}
		return calculateWhole(as[int64](a), operator, as[int64](b))
	})
}

func isNumber(v reflect.Value) bool { return v.CanInt() || v.CanUint() || v.CanFloat() }

func as[T int64 | float64](v reflect.Value) T { return v.Convert(reflect.TypeFor[T]()).Interface().(T) }

func calculateWhole[T int64 | uint64](a T, operator byte, b T) (any, error) {
	if b == 0 && (operator == '/' || operator == '%') {
		return nil, errors.New("it divides by zero")
	}
	if operator == '%' {
		return a % b, nil
	}
	return calculate(a, operator, b), nil
}

func calculate[T int64 | uint64 | float64](a T, operator byte, b T) T {
	switch operator {
	case '+':
		return a + b
	case '-':
		return a - b
	case '*':
		return a * b
	}
	return a / b
}
