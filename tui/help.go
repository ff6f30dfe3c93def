package tui

import "slices"

const helpTitle = "help"

var (
	lookKeys = []hint{
		{"↑↓ j k", "move; also pgup, pgdn, g, G"}, {"enter", "open"}, {"esc", "back"}, {"/", "filter the jobs"},
		{"d", "diff against Git"}, {"h", "history"}, {"l", "logs"}, {"t", "whole timeline of a job"},
		{"e", "errors and warnings"}, {"q", "quit; rollouts go on"},
	}
	actKeys = []hint{
		{"p", "promote the canaries"}, {"x", "abort the rollout"}, {"space", "pause or resume it"},
		{"f", "force: retry, heal or rerun"}, {"r", "roll back"}, {"a", "apply the job's spec"},
	}
	roleMeanings = map[string]string{
		"old": "of an earlier spec", "canary": "healthy, not promoted", "starting": "not yet healthy", "healthy": "of the live spec",
		"complete": "a batch run that succeeded", "failed": "dead or unhealthy", "stopping": "told to stop", "stranded": "its node is down or set aside",
	}
)

func newHelp(e *env) *page {
	return &page{env: e, name: helpTitle, lay: func(width int) []string {
		actTitle := "Act (each asks first)"
		if e.readOnly {
			actTitle = "Act (off: read-only)"
		}
		look, act := e.keyList("Look", lookKeys), e.keyList(actTitle, actKeys)
		keys := slices.Concat(look, []string{""}, act)
		if width >= 76 {
			keys = beside(min(44, width/2), "", look, act)
		}
		cells := []string{"", e.bold.Render("Allocations")}
		for _, r := range roles {
			cells = append(cells, "  "+fit(e.role(r).String(), 12)+roleMeanings[string(r)])
		}
		return append(keys, cells...)
	}}
}

func (t *theme) keyList(title string, keys []hint) []string {
	lines := []string{t.bold.Render(title)}
	for _, k := range keys {
		lines = append(lines, "  "+fit(t.key.Render(k.key), 8)+k.does)
	}
	return lines
}
