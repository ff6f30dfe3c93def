package report

import (
	"fmt"
	"strings"

	"github.com/jobctl/jobctl/internal/cluster/logs"
	"github.com/jobctl/jobctl/internal/cluster/nomad"
)

type logLineJSON struct {
	logs.Source
	Line string `json:"line"`
}

// LogLines writes what a task has printed, each line with its source.
func (p *Printer) LogLines(s logs.Source, printed []string) error {
	if p.Format == JSON {
		for _, line := range printed {
			if err := WriteJSON(p.Out, logLineJSON{s, line}, ""); err != nil {
				return err
			}
		}
		return nil
	}
	source := span{cyan, fmt.Sprintf("%.8s %s v%d %s %s", s.Allocation, s.Node, s.Version, s.Task, s.Stream)}
	if s.Stream == nomad.Stderr {
		source.tone = yellow
	}
	return p.Out.write(func(g *page) {
		for _, line := range printed {
			g.line(source, span{dim, " │ "}, text(strings.ReplaceAll(line, "\t", "    ")))
		}
	})
}
