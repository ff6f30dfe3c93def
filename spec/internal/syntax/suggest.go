package syntax

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
)

// Suggest returns `; did you mean "x"?` for the known name nearest to a misspelt
// one, or "" if none is near.
func Suggest(name string, known iter.Seq[string]) string {
	best, least := "", 3+len(name)/8
	if len(name) <= 3 {
		least = 2
	}
	for _, k := range slices.Sorted(known) {
		if len(name) > len(k)+least {
			continue
		}
		if d := levenshtein.Distance(strings.ToLower(name), strings.ToLower(k), nil); d < least {
			best, least = k, d
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}
