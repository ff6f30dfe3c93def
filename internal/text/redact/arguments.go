package redact

import (
	"slices"
	"strconv"
	"strings"

	"github.com/jobctl/jobctl/internal/text/pattern"
)

var quotation = pattern.Lazy(`"(?:[^"\\]|\\.)*"|'[^']*'|` + "`[^`]*`")

// Arguments masks in a function's error what it repeats of the arguments: a whole one, or
// a quoted part. An argument may be computed from a secret, and then no name gives it away.
func Arguments(message string, args []string) string {
	var spans []span
	text := read(message)
	for _, arg := range args {
		if arg = decode(arg, lineBreak()).text; len(arg) >= shortestPart {
			spans = append(spans, text.distinct(arg, message)...)
		}
	}
	return quotation().ReplaceAllStringFunc(mask(message, spans), func(quoted string) string {
		part, err := strconv.Unquote(quoted)
		if err != nil {
			part = quoted[1 : len(quoted)-1]
		}
		if len(part) < shortestPart || !slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, part) }) {
			return quoted
		}
		return quoted[:1] + Mask + quoted[:1]
	})
}
