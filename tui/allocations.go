package tui

import (
	"strconv"

	"github.com/jobctl/jobctl/internal/text/printable"
)

// allocations draws room.height rows at most, under a rule and a heading.
func (v *jobView) allocations(room size) []string {
	from, to := v.cursor.window(len(v.rows), room.height)
	columns := table{
		{title: "ID"}, {title: "GROUP", spare: 2, hidden: len(v.detail.Groups) < 2}, {title: "NODE"},
		{title: "VERSION"}, {title: "STATE", width: 10}, {title: "AGE", width: 6, spare: 1}, {title: "TROUBLE", width: 20},
	}
	for _, a := range v.rows {
		columns.grow(room.width/5, shortID(a.ID), printable.Line(a.group), printable.Line(a.Node), strconv.FormatUint(a.Version, 10))
	}
	columns = columns.within(room.width)

	lines := []string{v.rule(rangeTitle("allocations", from, to, len(v.rows)), room.width), columns.heading(v.theme)}
	for i, a := range v.rows[from:to] {
		lines = append(lines, columns.row(v.theme, from+i == v.cursor.at,
			shortID(a.ID), printable.Line(a.group), printable.Line(a.Node), strconv.FormatUint(a.Version, 10),
			v.role(a.Role).String(), brief(v.now().Sub(a.Created)), v.bad.Render(printable.Line(a.Trouble))))
	}
	return lines
}
