package logs

import (
	"strings"
	"testing"
)

func TestPlaceInALogIsFoundAgain(t *testing.T) {
	for name, tc := range map[string]struct {
		log, mark string
		cut       bool
		end       int
		found     bool
	}{
		"nothing new":              {log: "a b", mark: "a b", end: 2, found: true},
		"new lines":                {log: "x a b c d", mark: "a b", cut: true, end: 3, found: true},
		"a log that was empty":     {log: "a b", found: true},
		"a short log that repeats": {log: "a a a", mark: "a", end: 1, found: true},
		"a break within a line":    {log: "x a b cd e", mark: "a b c", cut: true, end: 3, found: true},
		"a log that has moved on":  {log: "x y z", mark: "a b", cut: true},
	} {
		if end, found := endOfMark(strings.Fields(tc.log), strings.Fields(tc.mark), tc.cut); end != tc.end || found != tc.found {
			t.Errorf("%s: got %d, %t; want %d, %t", name, end, found, tc.end, tc.found)
		}
	}
}
