package spec

import (
	"cmp"
	"fmt"
	"slices"
	"time"
	_ "time/tzdata" // so that a zone is known on every machine

	"github.com/hashicorp/cronexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/jobctl/jobctl/internal/contain"
	"github.com/jobctl/jobctl/internal/job"
)

// A Freeze is a freeze block of jobctl.hcl: the times at which no new spec is submitted.
type Freeze struct {
	Name string
	// Cron says when it begins, and Duration how long it lasts, both by the clocks of Zone.
	Cron     string
	Duration time.Duration
	Zone     *time.Location
	// Jobs holds globs. Without any, the freeze is of all the project's jobs.
	Jobs []string

	line int
}

const longestFreeze = 366 * 24 * time.Hour

// readFreeze lets a target's block stand beside the project's of that name, so none is lifted by mistake.
func readFreeze(s *scope, r *settingsReader, b *hclsyntax.Block) {
	f := Freeze{Name: b.Labels[0], Zone: time.UTC, line: b.DefRange().Start.Line}
	r.read(b.Body, "a freeze block", readers{
		"cron":      func(a *hclsyntax.Attribute) { f.Cron = r.cron(a) },
		"duration":  func(a *hclsyntax.Attribute) { f.Duration = r.freezeDuration(a) },
		"time_zone": func(a *hclsyntax.Attribute) { f.Zone = r.zone(a) },
		"jobs": func(a *hclsyntax.Attribute) {
			faults := len(r.diags)
			f.Jobs = r.globs(a)
			if len(f.Jobs) == 0 && len(r.diags) == faults {
				r.errorf(a.Expr.Range(), "jobs is empty; name some, or remove it to freeze all")
			}
		},
	})
	// A misspelt name has the better message.
	if len(r.diags) == 0 && (f.Cron == "" || f.Duration == 0) {
		r.errorf(b.DefRange(), `freeze %q needs a start and a length, such as cron = "0 16 * * FRI" and duration = "64h"`, f.Name)
	}
	s.freezes = append(s.freezes, f)
}

func (r *settingsReader) cron(a *hclsyntax.Attribute) string {
	s := r.text(a)
	if s.text == "" {
		return ""
	}
	var first time.Time
	// A range that runs backwards may parse, and panic when it is used.
	err := contain.Call(func() error {
		expression, err := cronexpr.Parse(s.text)
		if err == nil {
			first = expression.Next(time.Unix(0, 0).UTC())
		}
		return err
	})
	if err != nil || first.IsZero() {
		r.errorf(s.at, `cron %q names no time; write minute, hour, day, month and weekday, with each range from low to high, as in "0 16 * * FRI"`, s.text)
	}
	return s.text
}

func (r *settingsReader) freezeDuration(a *hclsyntax.Attribute) time.Duration {
	s := r.text(a)
	d, err := time.ParseDuration(s.text)
	if s.text != "" && (err != nil || d < time.Second || d > longestFreeze) {
		r.errorf(s.at, `duration must be in hours or minutes and at most a year, such as "64h" or "90m"`)
	}
	return d
}

func (r *settingsReader) zone(a *hclsyntax.Attribute) *time.Location {
	s := r.text(a)
	zone, err := time.LoadLocation(s.text)
	// "Local" would give each machine a freeze of its own.
	if err != nil || s.text == "Local" {
		r.errorf(s.at, `time_zone %q is unknown; use a name such as "Europe/Berlin" or "UTC"`, s.text)
	}
	return cmp.Or(zone, time.UTC)
}

// idleFreezes warns of globs that match no job, since a misspelt one protects nothing.
func (c *config) idleFreezes(units []*unit, excluded []Exclusion) (warnings []*Error) {
	for _, f := range c.freezes {
		for _, glob := range f.Jobs {
			loaded := slices.ContainsFunc(units, func(u *unit) bool { return u.matches(glob) })
			elsewhere := slices.ContainsFunc(excluded, func(e Exclusion) bool { return job.MatchName(glob, e.Job) })
			if !loaded && !elsewhere {
				warnings = append(warnings, &Error{File: c.name, Line: f.line, Message: fmt.Sprintf("freeze %q: %q matches no job", f.Name, glob)})
			}
		}
	}
	return warnings
}
