package report

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/jobctl/jobctl/internal/text/words"
)

// count is words.Count for a noun whose plural adds an s.
func count(n int, noun string) string { return words.Count(n, noun, noun+"s") }

// A tally lists the counts that are not zero.
type tally []string

func (t *tally) add(n int, what string) {
	if n > 0 {
		*t = append(*t, strconv.Itoa(n)+" "+what)
	}
}

func (t *tally) count(n int, noun string) {
	if n > 0 {
		*t = append(*t, count(n, noun))
	}
}

func (t tally) or(none string) string { return cmp.Or(strings.Join(t, ", "), none) }

// Spoken turns a constant such as awaiting_promotion into words.
func Spoken[T ~string](constant T) string { return strings.ReplaceAll(string(constant), "_", " ") }

func shortCommit(commit string) string { return cmp.Or(fmt.Sprintf("%.7s", commit), "-") }

func timestamp(t time.Time) string {
	if t.IsZero() {
		return "-"
	}
	return t.Local().Format(time.DateTime)
}

// duration writes 0.4s, 12s, 1m5s or 2h.
func duration(d time.Duration) string {
	if d < 10*time.Second {
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return words.Duration(d.Round(time.Second))
}
