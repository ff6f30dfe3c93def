package redact

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var quotation = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'[^']*'|` + "`[^`]*`")

// Arguments masks in a function's error what it repeats of the arguments: a whole one, or
// a quoted part. An argument may be computed from a secret, and then no name gives it away.
func Arguments(message string, args []string) string {
	var spans []span
	text := unwrap(message)
	for _, arg := range args {
		if arg = unwrap(arg).text; len(arg) < shortestPart {
			continue
		}
		for _, at := range slices.Concat(text.occurrences(arg), text.occurrences(unquoted(strconv.Quote(arg)))) {
			if len(arg) >= shortestLiteral || wholeWord(message, at) {
				spans = append(spans, at)
			}
		}
	}
	return quotation.ReplaceAllStringFunc(mask(message, spans), func(quoted string) string {
		part, err := strconv.Unquote(quoted)
		if err != nil {
			part = unquoted(quoted)
		}
		if len(part) < shortestPart || !slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, part) }) {
			return quoted
		}
		return quoted[:1] + Mask + quoted[:1]
	})
}
