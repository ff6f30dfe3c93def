package report

import (
	"cmp"
	"io"
	"slices"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/text/words"
)

// A DeclaredObject is an object that loaded, and its file. Its name is "" if that is encrypted.
type DeclaredObject struct {
	diff.ObjectKey
	File string `json:"file"`
}

const jobOrObject = "Job or object"

// plannedObjects leaves out those that the plan's errors tell of.
func plannedObjects(plan *diff.Plan) []*diff.Object {
	return slices.DeleteFunc(slices.Clone(plan.Objects), func(o *diff.Object) bool { return o.Failed })
}

// objectWorthShowing is false for an object that a reader can forget about, or that a warning names.
func objectWorthShowing(o *diff.Object) bool {
	return o.Pending() || (o.Sync != diff.Synced && o.Sync != diff.Unchecked)
}

func objectNotes(o *diff.Object) notes {
	var n notes
	var restarts []string
	for _, k := range o.Restarts {
		restarts = append(restarts, k.String())
	}
	n.add(yellow, "restarts", words.List(restarts))
	n.add(cyan, "waits", o.Waits...)
	n.add(yellow, "warning", o.Warnings...)
	return n
}

// Objects writes what a plan says of the objects that need anything.
func Objects(w io.Writer, plan *diff.Plan, color bool) error {
	p := page{color: color}
	p.objects(plan, false)
	return p.writeTo(w)
}

func (p *page) objects(plan *diff.Plan, verbose bool) {
	for _, o := range plannedObjects(plan) {
		if objectWorthShowing(o) {
			p.gap()
			p.brief = o.Index == 0 && !verbose
			p.object(o)
			p.gap()
		} else if verbose {
			p.object(o)
		}
	}
}

func (p *page) object(o *diff.Object) {
	title := []span{{actionTones[o.Action], actionWord(o.Action)}, text(" "), {bold, o.String()}}
	if objectWorthShowing(o) {
		title = append(title, text(": "+oneLine(o.Reason)))
	}
	p.line(append(title, span{dim, "  (" + o.File + ")"})...)
	p.changes("  ", o.Changes)
	for _, n := range objectNotes(o) {
		p.note("  ", n.label, n.message)
	}
}

// addObjects gives a plan's document a row and a fold for each object that needs anything.
func (d *document) addObjects(plan *diff.Plan) {
	if len(plan.Objects) > 0 {
		d.titles[0] = jobOrObject
	}
	for _, o := range plannedObjects(plan) {
		if !objectWorthShowing(o) {
			continue
		}
		var body []string
		var restarts string
		for _, n := range objectNotes(o) {
			body = append(body, "# "+n.label.text+": "+oneLine(n.message))
			if n.label.text == "restarts" {
				restarts = "restarts " + n.message
			}
		}
		d.rows = append(d.rows, []span{text(o.String()), text(actionWord(o.Action)), text(o.Reason), text(restarts)})
		if body = append(body, diffLines(o.Changes)...); len(body) > 0 {
			d.folds = append(d.folds, fold{summary: actionWord(o.Action) + " " + o.String(), language: "diff", lines: body})
		}
	}
}

// mostObjectRows is how many objects a status lists before it leaves the synced ones out.
const mostObjectRows = 30

func statusObjects(plan *diff.Plan, verbose bool) []*diff.Object {
	objects := plannedObjects(plan)
	if verbose || len(objects) <= mostObjectRows {
		return objects
	}
	return slices.DeleteFunc(objects, func(o *diff.Object) bool { return !objectWorthShowing(o) })
}

func (p *page) objectStatus(objects []*diff.Object) {
	if len(objects) == 0 {
		return
	}
	rows := [][]span{heading("OBJECT", "KIND", "NAMESPACE", "SYNC")}
	for _, o := range objects {
		rows = append(rows, []span{text(o.Name), text(o.Kind.Noun()), text(cmp.Or(o.Namespace, "-")), {syncTone(o.Sync), Spoken(o.Sync)}})
	}
	p.table(rows)
	p.gap()
	p.objectStatusNotes(objects)
	p.gap()
}

func (p *page) objectStatusNotes(objects []*diff.Object) {
	for _, o := range objects {
		if o.Action == diff.Hold || slices.Contains([]diff.Sync{diff.Drifted, diff.Removed}, o.Sync) {
			p.line(span{bold, o.String()})
			p.note("  ", span{syncTone(o.Sync), Spoken(o.Sync)}, o.Reason)
		}
	}
}

// addObjectStatus puts the objects into the columns that the jobs have.
func (d *document) addObjectStatus(plan *diff.Plan) {
	objects := statusObjects(plan, false)
	for _, o := range objects {
		d.titles[0] = jobOrObject
		d.rows = append(d.rows, []span{text(o.String()), text(o.Kind.Noun()), text("-"), text("-"), text(Spoken(o.Sync)), text("-"), text("-")})
	}
	d.folds = append(d.folds, pageFold("notes on objects", true, func(p *page) { p.objectStatusNotes(objects) })...)
}

// objectsTotal reads "12 objects: 1 drifted, 11 synced", or is "" if there are none.
func objectsTotal(objects []*diff.Object) string {
	if len(objects) == 0 {
		return ""
	}
	syncs := map[diff.Sync]int{}
	for _, o := range objects {
		syncs[o.Sync]++
	}
	return count(len(objects), "object") + ": " + tallyOf(syncs).or("")
}
