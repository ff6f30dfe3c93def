package eval

import (
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/jobctl/jobctl/internal/text/pattern"
)

var verbPattern = pattern.Lazy(`%[-+# 0]*(\d*)(?:\.(\d*))?(?:\[(\d+)\])?([^%])|%%`)

// A verb is one directive of a format, with the value that it prints.
type verb struct {
	padding float64
	numeric bool
	value   cty.Value
}

func verbsOf(args []cty.Value) (verbs []verb) {
	next := 1
	for _, m := range verbPattern().FindAllStringSubmatch(args[0].AsString(), -1) {
		if index, err := strconv.Atoi(m[3]); err == nil {
			next = index
		}
		if m[0] == "%%" || next >= len(args) {
			continue
		}
		width, _ := strconv.ParseFloat(m[1], 64)
		precision, _ := strconv.ParseFloat(m[2], 64)
		verbs = append(verbs, verb{width + precision, strings.ContainsAny(m[4], "bdoxXeEfgG"), args[next]})
		next++
	}
	return verbs
}

func formatSize(args []cty.Value) float64 {
	total := length(args[0])
	for _, v := range verbsOf(args) {
		if total > budget || (v.numeric && vastAs(v.value, cty.Number)) {
			return budget + 1
		}
		total += v.padding + float64(size(v.value, budget))
	}
	return total
}

// formatListSize counts a list once, and all else for each of its items.
func formatListSize(args []cty.Value) float64 {
	isList := func(v cty.Value) bool {
		return !v.IsNull() && v.CanIterateElements() && !v.Type().IsObjectType() && !v.Type().IsMapType()
	}
	rows := 1.0
	for _, arg := range args[1:] {
		if isList(arg) {
			rows = max(rows, length(arg))
		}
	}
	total := rows * length(args[0])
	for _, v := range verbsOf(args) {
		if total > budget || (v.numeric && (vastAs(v.value, cty.Number) || vastAs(v.value, cty.List(cty.Number)))) {
			return budget + 1
		}
		copies := rows
		if isList(v.value) {
			copies = 1
		}
		total += rows*v.padding + copies*float64(size(v.value, budget))
	}
	return total
}
