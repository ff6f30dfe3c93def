package spec

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/jobctl/jobctl/internal/text/pattern"
	"github.com/jobctl/jobctl/internal/text/promql"
)

const (
	defaultQueryInterval = 30 * time.Second
	defaultQueryDuration = 5 * time.Minute
	// mostVerifications keeps their progress small enough for the ledger.
	mostVerifications = 10
)

var verificationName = pattern.Lazy(`^[\pL\pN_. -]{1,40}$`)

// verifications reads the verify blocks of a rollout block.
func (r *settingsReader) verifications(rollout *hclsyntax.Block) (all []Verification) {
	for _, b := range rollout.Body.Blocks {
		if b.Type != "verify" || !r.checkLabels(b, true) {
			continue
		}
		v := r.verification(b)
		switch {
		case !verificationName().MatchString(v.Name):
			r.errorf(b.LabelRanges[0], "the name of a verify block takes up to 40 letters, digits, spaces and _ . -")
		case slices.ContainsFunc(all, v.sameName):
			r.errorf(b.LabelRanges[0], "this rollout block already has a verify block %q; give one of them another name", v.Name)
		case len(all) == mostVerifications:
			r.errorf(b.DefRange(), "a rollout block takes at most %d verify blocks; join some queries into one", mostVerifications)
		}
		all = append(all, v)
	}
	return all
}

func (v Verification) sameName(other Verification) bool { return v.Name == other.Name }

func (r *settingsReader) verification(b *hclsyntax.Block) Verification {
	v, errorsBefore := Verification{Name: b.Labels[0]}, len(r.diags)
	r.read(b.Body, "a verify block", readers{
		"query":    func(a *hclsyntax.Attribute) { v.Query = r.query(a) },
		"min":      func(a *hclsyntax.Attribute) { v.Min = r.bound(a) },
		"max":      func(a *hclsyntax.Attribute) { v.Max = r.bound(a) },
		"interval": func(a *hclsyntax.Attribute) { v.Interval = r.wholeSeconds(a) },
		"duration": func(a *hclsyntax.Attribute) { v.Duration = r.wholeSeconds(a) },
		"job":      func(a *hclsyntax.Attribute) { v.Job = r.text(a).text },
	})
	if fault := v.fault(); fault != "" && len(r.diags) == errorsBefore {
		r.errorf(b.DefRange(), "verify %q %s", v.Name, fault)
	}
	if v.Query != "" {
		v.Interval, v.Duration = cmp.Or(v.Interval, defaultQueryInterval), cmp.Or(v.Duration, defaultQueryDuration)
	}
	return v
}

// fault says why the settings do not go together, or is "".
func (v Verification) fault() string {
	bounded := v.Min.Set || v.Max.Set
	switch {
	case v.Query != "" && v.Job != "":
		return "has both a query and a job; give each a verify block of its own"
	case v.Query != "" && !bounded:
		return "has a query and no bound; add max, min or both"
	case v.Query == "" && (bounded || v.Interval > 0):
		return "has min, max or interval, which only go with a query; add one, or remove them"
	case v.Min.Set && v.Max.Set && v.Min.Value > v.Max.Value:
		return "has a min above its max, so no value would pass"
	case v.Job != "" && v.Duration > 0:
		return "lasts as long as its job runs; remove duration, or give it a verify block of its own"
	case v.Query == "" && v.Job == "" && v.Duration == 0:
		return "is empty; give it a query, a job or a duration"
	}
	return ""
}

func (r *settingsReader) query(a *hclsyntax.Attribute) string {
	s := r.text(a)
	if err := promql.Check(s.text); err != nil {
		r.errorf(s.at, "%v", err)
	}
	return s.text
}

func (r *settingsReader) bound(a *hclsyntax.Attribute) Bound {
	v, ok := r.value(a, cty.Number, "a number, such as 0.01")
	if !ok {
		return Bound{}
	}
	value, _ := v.AsBigFloat().Float64()
	if math.IsInf(value, 0) {
		r.errorf(a.Expr.Range(), "%s must be a finite number; leave it out for no bound", a.Name)
	}
	return Bound{Value: value, Set: true}
}

func (r *settingsReader) wholeSeconds(a *hclsyntax.Attribute) time.Duration {
	s := r.text(a)
	d, err := time.ParseDuration(s.text)
	if s.text != "" && (err != nil || d < time.Second || d%time.Second != 0) {
		r.errorf(s.at, `%s must be a duration of one or more whole seconds, such as "30s" or "5m"`, a.Name)
	}
	return d
}

// withVerifications adds blocks to those of earlier rollout blocks. Each replaces one of the same name.
func withVerifications(earlier, later []Verification) []Verification {
	all := slices.Clone(earlier)
	for _, v := range later {
		if i := slices.IndexFunc(all, v.sameName); i >= 0 {
			all[i] = v
		} else {
			all = append(all, v)
		}
	}
	return all
}
