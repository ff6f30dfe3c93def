package report

import (
	"cmp"
	"io"
	"strconv"
	"strings"

	"github.com/jobctl/jobctl/diff"
)

// History writes a job's versions, newest first, each with its changes.
func History(w io.Writer, h *diff.History, color bool) error {
	p := page{color: color}
	p.history(h)
	return p.writeTo(w)
}

var (
	historyTitles = []string{"VERSION", "SUBMITTED", "COMMIT", "OUTCOME", "NOTE"}
	pastTense     = map[string]string{
		"abort": "aborted", "rollback": "rolled back", "promote": "promoted", "pause": "paused", "resume": "resumed", "force": "forced", "replace": "replaced",
	}
	endingTones = map[diff.Ending]tone{
		diff.EndedWell: green, diff.EndedFailed: red, diff.EndedAborted: yellow, diff.EndedRolledBack: yellow, diff.NotEnded: yellow,
	}
)

func historyRow(v diff.Version) []span {
	var remarks []string
	if v.Live {
		remarks = append(remarks, "live")
	}
	if v.Stable {
		remarks = append(remarks, "stable")
	}
	for _, s := range v.Steered {
		remarks = append(remarks, cmp.Or(pastTense[s.Command], s.Command)+" by "+s.By)
	}
	if v.Note != "" {
		remarks = append(remarks, oneLine(v.Note))
	}
	return []span{
		{bold, strconv.FormatUint(v.Version, 10)}, text(timestamp(v.Time)), text(shortCommit(v.Commit)),
		{endingTones[v.Outcome], cmp.Or(Spoken(v.Outcome), "-")}, text(strings.Join(remarks, ", ")),
	}
}

func (p *page) history(h *diff.History) {
	rows := [][]span{heading(historyTitles...)}
	for _, v := range h.Versions {
		rows = append(rows, historyRow(v))
	}
	c := measure(rows)
	p.line(c.align(rows[0])...)
	for i, v := range h.Versions {
		p.line(c.align(rows[i+1])...)
		if v.Author+v.Subject != "" {
			p.line(span{dim, "  " + authorship(v)})
		}
		p.changes("  ", v.Changes)
	}
}

func authorship(v diff.Version) string { return strings.TrimPrefix(v.Author+": "+v.Subject, ": ") }
