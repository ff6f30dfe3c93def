// Package promql fills in the placeholders of a Prometheus query, so that what they stand
// for stays text.
package promql

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Values are what $job, $namespace and $allocs stand for.
type Values struct {
	Job, Namespace string
	Allocs         []string
}

const placeholders = `\$(?:allocs|job|namespace)\b`

var (
	placeholder = regexp.MustCompile(placeholders)
	// token matches a comment, a string with the regex operator before it if it has one,
	// or a placeholder outside both.
	token = regexp.MustCompile(`#[^\n]*|([=!]~\s*)?("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|` + "`[^`]*`)|" + placeholders)
)

// Check reports a placeholder that stands where it cannot be filled in.
func Check(query string) error {
	_, err := Expand(query, Values{})
	return err
}

// Expand returns the query with its placeholders filled in. After =~ or !~ a value matches
// only itself, and $allocs matches any of the allocations.
func Expand(query string, v Values) (expanded string, err error) {
	expanded = token.ReplaceAllStringFunc(query, func(text string) string {
		parts := token.FindStringSubmatch(text)
		operator, literal := parts[1], parts[2]
		switch {
		case text[0] == '$':
			err = fmt.Errorf(`%s stands for text, so it belongs in quotes, as in label=~"%[1]s"`, text)
		case operator == "" && strings.Contains(strings.Join(placeholder.FindAllString(literal, -1), ""), "$allocs"):
			err = errors.New(`$allocs stands for several IDs, so it needs =~ or !~, as in alloc_id=~"$allocs"`)
		case placeholder.MatchString(literal):
			return operator + v.fill(literal, operator != "")
		}
		return text
	})
	return expanded, err
}

func (v Values) fill(literal string, isRegex bool) string {
	// A raw string has no way to hold a backtick.
	if literal[0] == '`' {
		literal = strconv.Quote(literal[1 : len(literal)-1])
	}
	return placeholder.ReplaceAllStringFunc(literal, func(name string) string {
		quoted := strconv.Quote(v.text(name, isRegex))
		escaped := quoted[1 : len(quoted)-1]
		if literal[0] == '\'' {
			escaped = strings.NewReplacer(`\\`, `\\`, `\"`, `"`, `'`, `\'`).Replace(escaped)
		}
		return escaped
	})
}

func (v Values) text(name string, isRegex bool) string {
	if name == "$allocs" {
		ids := make([]string, len(v.Allocs))
		for i, id := range v.Allocs {
			ids[i] = regexp.QuoteMeta(id)
		}
		return "(?:" + strings.Join(ids, "|") + ")"
	}
	text := v.Job
	if name == "$namespace" {
		text = v.Namespace
	}
	if isRegex {
		return regexp.QuoteMeta(text)
	}
	return text
}
