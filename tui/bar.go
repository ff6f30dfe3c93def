package tui

import (
	"fmt"
	"strings"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/text/words"
)

// bar draws a rollout's allocations: ready, starting, failed, and the rest.
func (t *theme) bar(p diff.Progress, width int) string {
	width = max(1, width)
	total := max(1, p.Desired, p.Ready)
	edge := func(n int) int {
		if n >= total {
			return width
		}
		// Only none looks empty, and only all looks full.
		return min(max(n*width/total, min(n, 1)), width-1)
	}
	ready, starting, failed := edge(p.Ready), edge(p.Ready+p.Starting), edge(p.Ready+p.Starting+p.Failed)
	return t.good.Render(strings.Repeat("█", ready)) +
		t.busy.Render(strings.Repeat("▒", starting-ready)) +
		t.bad.Render(strings.Repeat("×", failed-starting)) +
		t.faint.Render(strings.Repeat("░", width-failed))
}

func ratio(p diff.Progress) string { return fmt.Sprintf("%d/%d", p.Ready, p.Desired) }

// counts spells out what a bar shows.
func (t *theme) counts(p diff.Progress) string {
	parts := []string{ratio(p) + " ready"}
	if p.Canaries > 0 {
		parts = append(parts, t.waiting.Render(words.Count(p.Canaries, "canary", "canaries")))
	}
	if p.Starting > 0 {
		parts = append(parts, t.busy.Render(fmt.Sprintf("%d starting", p.Starting)))
	}
	if p.Failed > 0 {
		parts = append(parts, t.bad.Render(fmt.Sprintf("%d failed", p.Failed)))
	}
	if p.Old > 0 {
		parts = append(parts, fmt.Sprintf("%d old", p.Old))
	}
	return t.dotted(parts...)
}
