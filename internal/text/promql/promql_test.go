package promql

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestExpand(t *testing.T) {
	values := Values{Job: `a.b"c'd\`, Namespace: "shop", Allocs: []string{"1-a", "2-b"}}
	for query, want := range map[string]string{
		`up{id=~"$allocs"}`:             `up{id=~"(?:1-a|2-b)"}`,
		`up{id !~ "x$allocs"}`:          `up{id !~ "x(?:1-a|2-b)"}`,
		`up{j="$job",n="$namespace-x"}`: `up{j="a.b\"c'd\\",n="shop-x"}`,
		`up{j=~"$job"}`:                 `up{j=~"a\\.b\"c'd\\\\"}`,
		`up{j='$job'}`:                  `up{j='a.b"c\'d\\'}`,
		"up{j=~`\\d$namespace`}":        `up{j=~"\\dshop"}`,
		`up{j="\"$namespace"}`:          `up{j="\"shop"}`,
		`f(up, "$1", "$jobs", "a$")`:    `f(up, "$1", "$jobs", "a$")`,
		"up # it's of $job\n":           "up # it's of $job\n",
	} {
		if got, err := Expand(query, values); got != want || err != nil {
			t.Errorf("%s gives %s (%v), want %s", query, got, err, want)
		}
	}
}

func TestMisplacedPlaceholders(t *testing.T) {
	for query, want := range map[string]string{`up{j=$job}`: "in quotes", `up{id="$allocs"}`: "needs =~"} {
		if err := Check(query); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives the error %v, want %q", query, err, want)
		}
	}
}

// Prometheus reads a string in double quotes as Go does.
func TestAnyNameStaysText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.OneOf(rapid.String(), rapid.Just("$namespace"), rapid.StringMatching("[\"'`\\\\$.|(}\n]*")).Draw(t, "name")
		exact, _ := Expand(`"$job"`, Values{Job: name})
		if got, err := strconv.Unquote(exact); got != name || err != nil {
			t.Fatalf("%s reads as %q (%v)", exact, got, err)
		}
		matcher, _ := Expand(`=~"$job"`, Values{Job: name})
		if got, err := strconv.Unquote(matcher[2:]); got != regexp.QuoteMeta(name) || err != nil {
			t.Fatalf("%s reads as %q (%v)", matcher, got, err)
		}
	})
}
