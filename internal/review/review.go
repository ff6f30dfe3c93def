package review

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/decide"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/spec"
)

// An entry is what a plan showed of one job.
type entry struct {
	diff.Key
	Action diff.Action `json:"action"`
	// Spec is the digest of the spec and its settings, or "" for a job that is not in Git.
	Spec    string `json:"spec,omitempty"`
	Version uint64 `json:"version"`
	Index   uint64 `json:"index"`
}

// A Review is what a plan showed.
type Review struct {
	// secret keys the digests. A spec's own hash would confirm a guess at a password in it.
	secret  []byte
	entries []entry
	objects []objectEntry
}

// Of returns the review of a plan, to be kept in memory.
func Of(plan *diff.Plan) *Review { return newReview(plan, nil) }

func newReview(plan *diff.Plan, secret []byte) *Review {
	r := &Review{secret: secret, entries: []entry{}}
	for _, j := range covered(plan) {
		r.entries = append(r.entries, entry{Key: j.Key, Action: j.Action, Spec: r.digest(j.Spec), Version: j.Version, Index: j.Index})
	}
	r.addObjects(plan)
	return r
}

// covered leaves out the jobs that were removed from Git, unless the plan prunes.
func covered(plan *diff.Plan) []*diff.Job {
	return slices.DeleteFunc(slices.Clone(plan.Jobs), func(j *diff.Job) bool { return j.Spec == nil && !plan.Options.Prune })
}

func (r *Review) digest(s *spec.Spec) string {
	if s == nil {
		return ""
	}
	mac := hmac.New(sha256.New, r.secret)
	mac.Write([]byte(s.Hash()))
	_ = json.NewEncoder(mac).Encode(s.Settings) // plain fields, into a hash
	return hex.EncodeToString(mac.Sum(nil))
}

// A Difference is one job or object that a later plan has otherwise.
type Difference struct {
	Key diff.Key
	// Object is set in place of Key.
	Object diff.ObjectKey
	What   string

	// reviewed and now are nil where that plan lacks the job.
	reviewed *entry
	now      *diff.Job
	// done says that the object is as the reviewed plan would leave it.
	done bool
}

// String names the job or the object, and says what differs.
func (d Difference) String() string {
	if d.Object.Kind != "" {
		return d.Object.String() + ": " + d.What
	}
	return fmt.Sprintf("job %q: %s", d.Key, d.What)
}

// Differences compares a later plan with the reviewed one.
func (r *Review) Differences(plan *diff.Plan) (differences []Difference) {
	unmatched := map[diff.Key]*entry{}
	for i, e := range r.entries {
		unmatched[e.Key] = &r.entries[i]
	}
	for _, j := range covered(plan) {
		if what := r.difference(unmatched[j.Key], j); what != "" {
			differences = append(differences, Difference{Key: j.Key, What: what, reviewed: unmatched[j.Key], now: j})
		}
		delete(unmatched, j.Key)
	}
	for _, e := range r.entries {
		if unmatched[e.Key] != nil {
			differences = append(differences, Difference{Key: e.Key, What: "it was in the plan, and is not in this run", reviewed: unmatched[e.Key]})
		}
	}
	return append(differences, r.objectDifferences(plan)...)
}

func (r *Review) difference(e *entry, now *diff.Job) string {
	switch {
	case e == nil:
		return "it was not in the plan"
	case e.Spec != "" && now.Spec == nil:
		return "it was removed from Git after the plan"
	case e.Spec != r.digest(now.Spec):
		return "its spec or its settings are not those of the plan; check the files and the variables"
	case e.Index != now.Index:
		return fmt.Sprintf("it has changed in Nomad: the plan saw %s, and there is now %s", live(e.Version, e.Index), live(now.Version, now.Index))
	case e.Action != now.Action:
		return fmt.Sprintf("its action was %s, and is now %s: %s", e.Action, now.Action, now.Reason)
	}
	return ""
}

func live(version, index uint64) string {
	if index == 0 {
		return "no such job"
	}
	return fmt.Sprintf("version %d (index %d)", version, index)
}

// An Observer looks at one job.
type Observer interface {
	Observe(context.Context, job.Key) (*state.State, error)
}

// Unexplained returns the differences that an earlier run of the same plan does not explain.
func (r *Review) Unexplained(ctx context.Context, cluster Observer, plan *diff.Plan) (unexplained []Difference, err error) {
	for _, d := range r.Differences(plan) {
		explained, err := r.explained(ctx, cluster, d)
		if err != nil {
			return nil, err
		}
		if !explained {
			unexplained = append(unexplained, d)
		}
	}
	return unexplained, nil
}

func (r *Review) explained(ctx context.Context, cluster Observer, d Difference) (bool, error) {
	e, now := d.reviewed, d.now
	switch {
	case d.done:
		return true, nil
	case e == nil || e.Action == diff.None || e.Action == diff.Hold:
		return false, nil
	case e.Action == diff.Prune && (now == nil || now.Action == diff.Prune):
		s, err := cluster.Observe(ctx, job.Key(e.Key))
		return err == nil && (s.Job == nil || s.Stopped()), err
	case now == nil || now.Spec == nil || e.Spec != r.digest(now.Spec):
		return false, nil
	case now.Sync == diff.Synced:
		return true, nil
	case now.Index == e.Index:
		return false, nil
	case now.Sync == diff.Held && now.Action == diff.Hold:
		return true, nil // it was submitted and has failed, which applying reports again
	}
	s, err := cluster.Observe(ctx, job.Key(e.Key))
	if err != nil || s.Index() != now.Index {
		return false, err
	}
	return !decide.Reviewed{Version: e.Version, Index: e.Index, Hash: now.Spec.Hash()}.Outdated(s), nil
}
