package redact

import (
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// shortestValue keeps values such as "1" or "80" from blotting out a log.
const shortestValue = 4

// Values holds the values of Variables that a run has met. The zero value is empty, and
// it is safe for concurrent use.
type Values struct {
	mu        sync.RWMutex
	spellings map[string]bool
}

// Add keeps each line of each value, since a log is masked by lines.
func (v *Values) Add(values ...string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.spellings == nil {
		v.spellings = map[string]bool{}
	}
	for _, value := range values {
		for line := range strings.Lines(value) {
			line = strings.TrimSpace(line)
			if len(line) < shortestValue || line == "true" || line == "false" {
				continue
			}
			for _, spelling := range spellings(line) {
				v.spellings[spelling] = true
			}
		}
	}
}

func (v *Values) find(s string) (spans []span) {
	if v == nil {
		return nil
	}
	v.mu.RLock()
	defer v.mu.RUnlock()
	if len(v.spellings) == 0 {
		return nil
	}
	text := read(s)
	for spelling := range v.spellings {
		spans = append(spans, text.distinct(spelling, s)...)
	}
	return spans
}

// distinct takes a short literal only as a word of its own, or "prod" would hide half of "product".
func (all readings) distinct(literal, original string) []span {
	return slices.DeleteFunc(all.occurrences(literal), func(at span) bool {
		return len(literal) < shortestLiteral && !wholeWord(original, at)
	})
}

func wholeWord(s string, at span) bool {
	before, _ := utf8.DecodeLastRuneInString(s[:at.start])
	after, _ := utf8.DecodeRuneInString(s[at.end:])
	inWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	return !inWord(before) && !inWord(after)
}

// WithValues returns a Redactor that also hides these values in texts, those that are added
// later too. Since they are never shown, for a nil Redactor it returns one that hides them alone.
func (r *Redactor) WithValues(values *Values) *Redactor {
	with := Redactor{valuesOnly: true}
	if r != nil {
		with = *r
	}
	with.values = values
	return &with
}
