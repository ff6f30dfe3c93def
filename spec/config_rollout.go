package spec

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/spec/internal/syntax"
)

// A rolloutBlock holds the settings that it names, for the jobs that match its label.
type rolloutBlock struct {
	label   setting
	glob    bool
	set     Settings
	prune   *bool
	depends bool // depends_on is set, if only to []
}

func readRollout(s *scope, r *settingsReader, b *hclsyntax.Block) {
	o := rolloutBlock{label: setting{b.Labels[0], b.LabelRanges[0]}, glob: strings.ContainsAny(b.Labels[0], "*?[{")}
	r.checkGlob(o.label)
	r.read(b.Body, "a rollout block", readers{
		"depends_on": func(a *hclsyntax.Attribute) { o.set.DependsOn, o.depends = textsOf(r.list(a)), true },
		"canary":     func(a *hclsyntax.Attribute) { o.set.Canary = choice(r, a, CanaryManual, CanaryAuto) },
		"pending":    func(a *hclsyntax.Attribute) { o.set.Pending = choice(r, a, PendingWait, PendingSupersede) },
		"failed":     func(a *hclsyntax.Attribute) { o.set.Failed = choice(r, a, FailedRevert, FailedForward, FailedHold) },
		"pacing":     func(a *hclsyntax.Attribute) { o.set.Pacing = choice(r, a, PacingNative, PacingStrict) },
		"drift":      func(a *hclsyntax.Attribute) { o.set.Drift = choice(r, a, DriftCorrect, DriftReport) },
		"prune":      func(a *hclsyntax.Attribute) { o.prune = new(r.flag(a)) },
	}, "verify")
	o.set.Verify = r.verifications(b)
	s.rollouts = append(s.rollouts, o)
}

func (o *rolloutBlock) matches(id string) bool {
	return o.label.text == id || o.glob && job.MatchName(o.label.text, id)
}

func (o *rolloutBlock) apply(id string, s *Settings) {
	if !o.matches(id) {
		return
	}
	if o.depends {
		// A glob such as "*" also matches the job that all the others wait for.
		s.DependsOn = slices.DeleteFunc(slices.Clone(o.set.DependsOn), func(need string) bool { return o.glob && need == id })
	}
	if o.prune != nil {
		s.Protected = !*o.prune
	}
	s.Canary, s.Pending = cmp.Or(o.set.Canary, s.Canary), cmp.Or(o.set.Pending, s.Pending)
	s.Failed, s.Pacing = cmp.Or(o.set.Failed, s.Failed), cmp.Or(o.set.Pacing, s.Pacing)
	s.Drift = cmp.Or(o.set.Drift, s.Drift)
	s.Verify = withVerifications(s.Verify, o.set.Verify)
}

// idleRollouts warns of blocks that match no job. One that protects a job from
// pruning has a use after the job has left.
func (c *config) idleRollouts(units []*unit, excluded []Exclusion) (warnings []*Error) {
	ids := jobIDs(units)
	for _, e := range excluded {
		ids = append(ids, e.Job)
	}
	for _, o := range c.rollouts {
		if o.prune == nil && !slices.ContainsFunc(ids, o.matches) {
			message := fmt.Sprintf("rollout %q matches no job%s", o.label.text, syntax.Suggest(o.label.text, slices.Values(ids)))
			warnings = append(warnings, &Error{File: c.name, Line: o.label.at.Start.Line, Message: message})
		}
	}
	return warnings
}
