package levant

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/jobctl/jobctl/spec/internal/template"
)

var dialect = sync.OnceValue(func() template.Dialect {
	plain := template.Plain
	consul := template.Refuse("Consul's KV store", `put the value into a variable file, or let the task read it with {{ key "..." }} in a template block`)
	funcs := template.Sprig()
	// Where sprig has a function of the same name, Levant's own has a prefix.
	maps.Copy(funcs, template.Funcs{
		"consulKey": consul, "consulKeyExists": consul, "consulKeyOrDefault": consul,

		"levantEnv": funcs["env"],
		"fileContents": func(r *template.Run) any {
			return func(name string) (string, error) { return unlessEmpty(name, r.ReadFile) }
		},

		"timeNow": timeNow, "timeNowUTC": timeNow,
		"timeNowTimezone": func(r *template.Run) any {
			return func(zone string) (string, error) { return timeIn(r, zone) }
		},

		"parseBool":  parser(strconv.ParseBool),
		"parseFloat": parser(func(s string) (float64, error) { return strconv.ParseFloat(s, 64) }),
		"parseInt":   parser(func(s string) (int64, error) { return strconv.ParseInt(s, 10, 64) }),
		"parseUint":  parser(func(s string) (uint64, error) { return strconv.ParseUint(s, 10, 64) }),
		"parseJSON":  plain(parseJSON),

		"levantReplace": plain(strings.ReplaceAll), "toLower": plain(strings.ToLower), "toUpper": plain(strings.ToUpper),
		"runeToUpper":      plain(func(s string, i int) (string, error) { return changeRune(s, i, unicode.ToUpper) }),
		"runeToLower":      plain(func(s string, i int) (string, error) { return changeRune(s, i, unicode.ToLower) }),
		"firstRuneToUpper": plain(func(s string) (string, error) { return changeRune(s, 0, unicode.ToUpper) }),
		"firstRuneToLower": plain(func(s string) (string, error) { return changeRune(s, 0, unicode.ToLower) }),

		"levantAdd": arithmetic('+'), "subtract": arithmetic('-'), "multiply": arithmetic('*'), "divide": arithmetic('/'), "modulo": arithmetic('%'),

		"loop":         plain(loop),
		"sprigVersion": plain(func() string { return "3.3.0" }),
		"spewDump":     plain(func(value any) string { return template.Spew().Sdump(value) }),
		// Levant passes all the arguments as one.
		"spewPrintf": plain(func(format string, args ...any) string { return template.Spew().Sprintf(format, args) }),
	})
	return template.Dialect{Funcs: funcs, Explain: explain}
})

func explain(_, message string) string {
	if strings.Contains(message, "nil pointer evaluating") {
		return message + "; set it in one of the var_files of the levant block in jobctl.hcl"
	}
	return message
}

// unlessEmpty gives the zero value for "", as most of Levant's functions do.
func unlessEmpty[T any](text string, convert func(string) (T, error)) (value T, err error) {
	if text == "" {
		return value, nil
	}
	return convert(text)
}

func parser[T any](parse func(string) (T, error)) template.Func {
	return template.Plain(func(text string) (T, error) { return unlessEmpty(text, parse) })
}

func parseJSON(text string) (value any, err error) {
	if text == "" {
		return dict{}, nil
	}
	err = json.Unmarshal([]byte(text), &value)
	return value, err
}

func timeNow(r *template.Run) any {
	return func() string { return r.Now().Format(time.RFC3339) }
}

func timeIn(r *template.Run, zone string) (string, error) {
	if zone == "" {
		return "", nil
	}
	location, err := template.Zone(zone)
	if err != nil {
		return "", err
	}
	return r.Now().In(location).Format(time.RFC3339), nil
}

func changeRune(text string, i int, change func(rune) rune) (string, error) {
	runes := []rune(text)
	if i < 0 || i >= len(runes) {
		return "", fmt.Errorf("the text has no character at index %d", i)
	}
	runes[i] = change(runes[i])
	return string(runes), nil
}

// loop counts from 0, or from the first of two numbers, up to but not including the last.
func loop(bounds ...int64) ([]int64, error) {
	if len(bounds) == 1 {
		bounds = []int64{0, bounds[0]}
	}
	if len(bounds) != 2 {
		return nil, errors.New("it takes one number or two")
	}
	var numbers []int64
	for n := bounds[0]; n < bounds[1]; n++ {
		numbers = append(numbers, n)
	}
	return numbers, nil
}
