package report

import (
	"strings"

	"github.com/jobctl/jobctl/diff"
)

// An Import is what importing jobs did.
type Import struct {
	Errors   []diff.Problem   `json:"errors"`
	Warnings []diff.Problem   `json:"warnings,omitempty"`
	Jobs     []Imported       `json:"jobs"`
	Objects  []ImportedObject `json:"objects,omitempty"`
	// Settings is the path of jobctl.hcl, if blocks were added to it.
	Settings string `json:"settings,omitempty"`
}

// An ImportedObject is one object and its file.
type ImportedObject struct {
	diff.ObjectKey
	File string `json:"file"`
	From Origin `json:"from"`
}

// Imported is one job and its files, the jobspec first.
type Imported struct {
	diff.Key
	Files []string `json:"files"`
	From  Origin   `json:"from"`
}

// An Origin is where an imported jobspec's text comes from.
type Origin string

// The origins.
const (
	FromSubmission Origin = "submission"
	FromJob        Origin = "generated"
	FromProject    Origin = "project" // it was there already
)

var originWords = map[Origin]string{FromSubmission: "as submitted", FromJob: "generated", FromProject: "already in the project"}

type importJSON struct {
	Format int `json:"format"`
	Import
}

// Import writes the result of importing.
func (p *Printer) Import(im Import) error {
	if p.Format == JSON {
		p.Problems(im.Errors, im.Warnings)
		im.Errors, im.Jobs = listed(im.Errors), listed(im.Jobs)
		return WriteJSON(p.Out, importJSON{jsonFormat, im}, "  ")
	}
	var rows [][]span
	kept := 0
	for _, j := range im.Jobs {
		if j.From == FromProject {
			kept++
		}
		rows = append(rows, []span{{bold, j.String()}, {dim, originWords[j.From]}, text(strings.Join(j.Files, ", "))})
	}
	for _, o := range im.Objects {
		if o.From == FromProject {
			kept++
		}
		rows = append(rows, []span{{bold, o.String()}, {dim, originWords[o.From]}, text(o.File)})
	}
	if im.Settings != "" {
		rows = append(rows, []span{{bold, "settings"}, {dim, "added"}, text(im.Settings)})
	}
	var t tally
	t.add(len(im.Jobs)+len(im.Objects)-kept, "written")
	t.add(kept, originWords[FromProject])
	t.count(len(im.Errors), "error")
	problems := &diff.Plan{Errors: im.Errors, Warnings: im.Warnings}
	return p.totalled(p.Out, problems, "Import: "+t.or("no jobs")+".", func(g *page) { g.table(rows) })
}
