package tui

import (
	"fmt"
	"time"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/text/printable"
)

// runs draws a periodic job's runs, room.height of them at most, under a rule and a heading.
func (v *jobView) runs(room size) []string {
	runs := v.detail.Runs
	from, to := v.cursor.window(len(runs), room.height)
	columns := table{{title: "LAUNCHED", width: len(time.DateTime)}, {title: "STATE", width: 10}, {title: "ID", spare: 1}, {title: "TROUBLE", width: 40}}
	for _, r := range runs {
		columns.grow(room.width/3, "", "", printable.Line(r.ID))
	}
	columns = columns.within(room.width)

	lines := []string{v.rule(rangeTitle("runs", from, to, len(runs)), room.width), columns.heading(v.theme)}
	for i, r := range runs[from:to] {
		lines = append(lines, columns.row(v.theme, from+i == v.cursor.at,
			r.Launched.In(v.now().Location()).Format(time.DateTime), v.health(r.Health).String(),
			printable.Line(r.ID), v.bad.Render(printable.Line(r.Cause))))
	}
	return lines
}

// rangeTitle says which rows of a list are on screen, unless all are.
func rangeTitle(name string, from, to, all int) string {
	if to-from == all {
		return name
	}
	return fmt.Sprintf("%s %d–%d of %d", name, from+1, to, all)
}

// relative writes a time as "5m10s ago" or "in 20s".
func (e *env) relative(at time.Time) string {
	if ahead := at.Sub(e.now()); ahead > 0 {
		return "in " + brief(ahead)
	}
	return brief(e.now().Sub(at)) + " ago"
}

// runKey returns the key of the job that a run is.
func runKey(parent diff.Key, id string) diff.Key {
	parent.ID = id
	return parent
}

// logsOf opens the logs of a job or, for a periodic one, of its last run.
func (e *env) logsOf(j *diff.Job) *logs {
	switch runs := j.Runs; {
	case runs != nil && runs.Last != nil:
		return newLogs(e, runKey(j.Key, runs.Last.ID), nil, "")
	case runs != nil && runs.Current != nil:
		return newLogs(e, runKey(j.Key, runs.Current.ID), nil, "")
	}
	return newLogs(e, j.Key, nil, "")
}
