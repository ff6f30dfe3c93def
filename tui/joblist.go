package tui

import (
	"slices"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/text/printable"
)

// A jobList draws jobs as rows. Its columns are measured once for each status.
type jobList struct {
	*theme
	columns table
	ratios  int
}

const (
	jobColumn = iota
	namespaceColumn
	typeColumn
	healthColumn
	syncColumn
	commitColumn
	progressColumn
)

func newJobList(t *theme, status *diff.Plan) jobList {
	inGit := status.Source.Project != nil
	l := jobList{theme: t, columns: table{
		{title: "JOB"}, {title: "NAMESPACE", spare: 4}, {title: "TYPE", spare: 2}, {title: "HEALTH", width: 10},
		{title: "SYNC", hidden: !inGit}, {title: "COMMIT", hidden: !inGit, spare: 3}, {title: "PROGRESS"}, {title: "WAITS FOR", width: 12},
	}}
	for _, j := range status.Jobs {
		l.columns.grow(60, printable.Line(j.ID), j.Namespace, j.Type, "", string(j.Sync), shortCommit(j.Commit))
		l.ratios = max(l.ratios, len(ratio(j.Progress)))
	}
	// Namespaces that differ tell jobs apart, so they are the last to go.
	if slices.ContainsFunc(status.Jobs, func(j *diff.Job) bool { return j.Namespace != status.Jobs[0].Namespace }) {
		l.columns[namespaceColumn].spare = 1
	}
	return l
}

func (l jobList) draw(jobs []*diff.Job, selected *diff.Job, width int) []string {
	bar := min(20, max(6, width/10-2))
	columns := slices.Clone(l.columns)
	columns[jobColumn].width = min(columns[jobColumn].width, width/4)
	columns[namespaceColumn].width = min(columns[namespaceColumn].width, max(9, width/8))
	columns[progressColumn].width = l.ratios + 1 + bar
	columns = columns.within(width)

	lines := []string{columns.heading(l.theme)}
	for _, j := range jobs {
		lines = append(lines, columns.row(l.theme, j == selected,
			printable.Line(j.ID), printable.Line(j.Namespace), printable.Line(j.Type), l.health(j.Health).String(),
			l.sync(j.Sync).Render(string(j.Sync)), l.faint.Render(shortCommit(j.Commit)), l.progress(j, bar), printable.Line(waitsFor(j))))
	}
	return lines
}

func (l jobList) progress(j *diff.Job, bar int) string {
	switch {
	case underWay(j):
		return fit(ratio(j.Progress), l.ratios+1) + l.bar(j.Progress, bar)
	case j.Progress.Ready > 0:
		return l.faint.Render(ratio(j.Progress))
	}
	return ""
}
