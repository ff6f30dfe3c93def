// Package pattern compiles regular expressions at their first use. Compiled at the
// program's start, they would slow every command down, whether it needs them or not.
package pattern

import (
	"regexp"
	"sync"
)

// Lazy returns a function that gives the compiled expression. That panics if it is invalid.
func Lazy(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
