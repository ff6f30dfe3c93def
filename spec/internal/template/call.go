package template

import (
	"reflect"
	"slices"
	"strings"

	"github.com/jobctl/jobctl/internal/text/redact"
)

// A functionCall is kept for the error that it may end in.
type functionCall struct {
	name string
	args []reflect.Value
}

// The argument of these is a message, a path or a variable's name, which their errors are for.
var readableArguments = []string{"fail", "fileContents", "fileRelative", "must_var", "must_meta"}

// hideArguments masks the arguments in a message that starts with "NAME: ", if it is about this call.
func (c functionCall) hideArguments(message string) string {
	cause, mine := strings.CutPrefix(message, c.name+": ")
	if !mine || slices.Contains(readableArguments, c.name) {
		return message
	}
	var texts []string
	for _, arg := range c.args {
		if text, ok := arg.Interface().(string); ok {
			texts = append(texts, text)
		}
	}
	return c.name + ": " + redact.Arguments(cause, texts)
}
