package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/policy"
	"github.com/jobctl/jobctl/rollout"
)

// documentTitle names the target, since a pull request may get a comment for each.
func documentTitle(what string, plan *diff.Plan, total string) string {
	if plan != nil && plan.Target != "" {
		what += " for " + markdownText(plan.Target)
	}
	return what + ": " + total
}

func problemFolds(errors, warnings []diff.Problem) []fold {
	return append(
		pageFold(count(len(errors), "error"), true, func(p *page) { p.problems(errors, nil) }),
		pageFold(count(len(warnings), "warning"), false, func(p *page) { p.problems(nil, condensed(warnings)) })...)
}

func planDocument(plan *diff.Plan) document {
	d := document{
		title:  documentTitle("Plan", plan, planTotal(plan)),
		titles: []string{"Job", "Action", "Reason", "Allocations"},
		folds:  append(freezeFolds(plan), problemFolds(plan.Errors, plan.Warnings)...),
	}
	d.addObjects(plan)
	for _, j := range plan.Jobs {
		if !worthShowing(j) {
			continue
		}
		allocations := estimate(j.Estimate)
		if len(j.Placement) > 0 {
			allocations = strings.TrimPrefix(allocations+"; some cannot be placed", "; ")
		}
		d.rows = append(d.rows, []span{text(j.String()), text(actionWord(j.Action)), text(cmp.Or(j.Reason, j.Cause)), text(allocations)})
		var body []string
		for _, n := range planNotes(j) {
			body = append(body, "# "+n.label.text+": "+oneLine(n.message))
		}
		if body = append(body, diffLines(j.Changes)...); len(body) > 0 {
			d.folds = append(d.folds, fold{summary: actionWord(j.Action) + " " + j.String(), language: "diff", lines: body})
		}
	}
	return d
}

// diffLines puts each sign first in its line, where a Git host colours it.
func diffLines(changes []diff.Change) []string {
	var out []string
	for _, c := range changes {
		switch {
		case c.Unified != "":
			out = append(append(out, "! "+c.Path), hunkLines(c.Unified)...)
		case secretChanged(c):
			out = append(out, "! "+assignment(c.Path, c.New)+"  (a secret changed)")
		case c.Kind == diff.FieldAdded:
			out = append(out, "+ "+assignment(c.Path, c.New))
		case c.Kind == diff.FieldRemoved:
			out = append(out, "- "+assignment(c.Path, c.Old))
		case c.Old+c.New == "":
			out = append(out, "! "+c.Path)
		default:
			out = append(out, "- "+assignment(c.Path, shown(c.Old)), "+ "+assignment(c.Path, shown(c.New)))
		}
	}
	return out
}

func assignment(path, value string) string {
	if value == "" {
		return path
	}
	return path + " = " + value
}

func statusDocument(plan *diff.Plan) document {
	d := document{
		title:  documentTitle("Status", plan, statusTotal(plan)),
		titles: []string{"Job", "Type", "Health", "Ready", "Sync", "Version", "Commit"},
		folds:  append(freezeFolds(plan), problemFolds(plan.Errors, plan.Warnings)...),
	}
	for _, j := range plan.Jobs {
		d.rows = append(d.rows, statusRow(j))
	}
	d.folds = append(d.folds, pageFold("notes", true, func(p *page) { p.statusNotes(plan.Jobs) })...)
	d.addObjectStatus(plan)
	return d
}

func historyDocument(h *diff.History) document {
	d := document{
		title:  "History of " + markdownText(h.String()),
		titles: []string{"Version", "Submitted", "Commit", "Outcome", "Note", "Author", "Subject"},
	}
	for _, v := range h.Versions {
		d.rows = append(d.rows, append(historyRow(v), text(v.Author), text(v.Subject)))
		if len(v.Changes) > 0 {
			d.folds = append(d.folds, fold{summary: fmt.Sprint("version ", v.Version), language: "diff", lines: diffLines(v.Changes)})
		}
	}
	return d
}

func previewDocument(previews []*rollout.Preview) document {
	return document{title: "Dry run", folds: pageFold(count(len(previews), "job"), true, func(p *page) { p.previews(previews) })}
}

// runDocument shows, for each job that did not succeed, the events that say why.
func runDocument(r Run, troubles map[diff.Key][]rollout.Event) document {
	d := document{
		title:  documentTitle(r.title(), r.Plan, r.total()),
		titles: []string{"Job", "Outcome", "Time", "Reason"},
		folds:  problemFolds(r.errors(), nil),
	}
	for _, result := range r.shown(false) {
		if result.Object.Kind != "" {
			d.titles[0] = jobOrObject
		}
		d.rows = append(d.rows, resultRow(result))
		if !policy.Succeeded(result.Outcome) {
			d.folds = append(d.folds, pageFold(result.String(), true, func(p *page) {
				for _, e := range troubles[result.Key] {
					p.event(e, 0)
				}
			})...)
		}
	}
	return d
}
