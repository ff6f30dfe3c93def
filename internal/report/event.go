package report

import (
	"strings"
	"time"

	"github.com/jobctl/jobctl/rollout"
)

var kindTones = map[rollout.Kind]tone{
	rollout.Waiting: dim, rollout.Canaries: cyan, rollout.Verifying: cyan, rollout.Reverted: yellow,
	rollout.Healing: cyan, rollout.Trouble: red, rollout.Warning: yellow,
}

// event writes one line of progress, with the job's name filled to column.
func (p *page) event(e rollout.Event, column int) {
	name, message := e.String(), lines(e.Message)
	row := []span{{dim, e.Time.Local().Format(time.TimeOnly)}, text("  "), {bold, name}, padding(name, column), text("  ")}
	switch e.Kind {
	case rollout.Finished:
		row = append(row, outcomeWord(e.Outcome, e.Held))
		if e.Message != "" {
			row = append(row, text(": "+message[0]))
		}
	case rollout.Warning:
		row = append(row, span{yellow, "warning: "}, text(message[0]))
	default:
		row = append(row, span{kindTones[e.Kind], message[0]})
	}
	p.line(row...)
	indent := strings.Repeat(" ", len(time.TimeOnly)+2)
	for _, detail := range append(message[1:], e.Details...) {
		p.quote(indent, detail)
	}
}
