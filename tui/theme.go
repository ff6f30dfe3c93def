package tui

import (
	"io"

	"github.com/charmbracelet/lipgloss"
	"github.com/muesli/termenv"

	"github.com/jobctl/jobctl/diff"
)

// A theme uses only the terminal's own palette and never a background, so it
// suits light and dark without asking which this is.
type theme struct {
	color bool

	plain, bold, faint, selected   lipgloss.Style
	good, busy, waiting, warn, bad lipgloss.Style
	key                            lipgloss.Style
}

func newTheme(color bool) *theme {
	r := lipgloss.NewRenderer(io.Discard)
	r.SetColorProfile(termenv.Ascii)
	if color {
		r.SetColorProfile(termenv.ANSI)
	}
	plain := r.NewStyle()
	tint := func(c lipgloss.Color) lipgloss.Style { return plain.Foreground(c) }
	return &theme{
		color: color,
		plain: plain, bold: plain.Bold(true), faint: plain.Faint(true), selected: plain.Bold(true).Reverse(true),
		bad: tint("1"), good: tint("2"), warn: tint("3"), waiting: tint("5"), busy: tint("6"),
		key: tint("6").Bold(true),
	}
}

// A badge is a state as it is drawn. Its symbol tells it apart without colour.
type badge struct {
	symbol, label string
	style         lipgloss.Style
}

func (b badge) String() string { return b.style.Render(b.symbol + " " + b.label) }

func (t *theme) health(h diff.Health) badge {
	switch h {
	case diff.Healthy:
		return badge{"●", "healthy", t.good}
	case diff.Complete:
		return badge{"✓", "complete", t.good}
	case diff.Running, diff.Rolling:
		return badge{"◐", string(h), t.busy}
	case diff.AwaitingPromotion:
		return badge{"◆", "canaries", t.waiting}
	case diff.Paused:
		return badge{"‖", "paused", t.warn}
	case diff.Stalled, diff.Degraded, diff.Failing:
		return badge{"!", string(h), t.bad}
	case diff.Failed:
		return badge{"✗", "failed", t.bad}
	}
	return badge{"·", string(h), t.faint}
}

// roles is the order of the legend.
var roles = []diff.Role{
	diff.RoleOld, diff.RoleCanary, diff.RoleStarting, diff.RoleHealthy,
	diff.RoleComplete, diff.RoleFailed, diff.RoleStopping, diff.RoleStranded,
}

func (t *theme) role(r diff.Role) badge {
	switch r {
	case diff.RoleOld:
		return badge{"○", string(r), t.plain}
	case diff.RoleCanary:
		return badge{"◆", string(r), t.waiting}
	case diff.RoleStarting:
		return badge{"◐", string(r), t.busy}
	case diff.RoleHealthy:
		return badge{"●", string(r), t.good}
	case diff.RoleComplete:
		return badge{"✓", string(r), t.good}
	case diff.RoleFailed:
		return badge{"✗", string(r), t.bad}
	case diff.RoleStopping:
		return badge{"▽", string(r), t.warn}
	case diff.RoleEnded:
		return badge{"·", string(r), t.faint}
	}
	return badge{"?", string(r), t.warn}
}

func (t *theme) sync(s diff.Sync) lipgloss.Style {
	switch s {
	case diff.Synced:
		return t.plain
	case diff.Untracked:
		return t.faint
	case diff.Held:
		return t.bad
	}
	return t.warn
}
