package diff

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/jobctl/jobctl/internal/cluster"
	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/contain"
	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/policy"
	"github.com/jobctl/jobctl/internal/ptr"
)

// A roster is the jobs that one source is watched for, with the last verdict on each.
type roster struct {
	*assessor
	source   *Source
	all      bool
	declared []subject
	regions  []string
	left     removal
	fileless []subject
	verdicts map[Key]*verdict
	// objectsSeen is when the objects were last judged, and objectsDue when they are next.
	objectsSeen, objectsDue time.Time
}

func newRoster(p *Planner, source *Source, o WatchOptions, previous *roster) *roster {
	r := &roster{assessor: p.assessor(*source, o.Options), source: source, verdicts: map[Key]*verdict{}}
	r.all, r.declared = len(o.Only) == 0 && (o.All || source.Project == nil), r.subjects()
	if source.Incomplete != nil {
		r.assessor.source.Incomplete = sync.OnceValue(source.Incomplete)
	}
	regions := map[string]bool{}
	for _, s := range r.declared {
		regions[s.key.Region] = true
	}
	if len(regions) == 0 {
		regions[ptr.Value(source.Project).Target.Region] = true
	}
	r.regions = slices.Sorted(maps.Keys(regions))

	if previous != nil {
		r.health = previous.health
	}
	// A job that no source knows is judged alike by any, and each costs a request.
	if previous != nil && slices.Equal(ptr.Value(previous.source.Project).Sensitive, ptr.Value(source.Project).Sensitive) {
		r.verdicts = maps.Clone(previous.verdicts)
		maps.DeleteFunc(r.verdicts, func(_ Key, v *verdict) bool {
			return v.spec != nil || v.removed || previous.broken[v.record.File] != r.broken[v.record.File]
		})
	}
	return r
}

// surveyed returns what the feed has to follow for the roster.
func (r *roster) surveyed() (subjects []cluster.Subject) {
	dispatched := slices.ContainsFunc(r.declared, func(s subject) bool { return nomad.LooksDispatched(s.key.ID) })
	for _, region := range r.regions {
		subjects = append(subjects, cluster.Subject{Region: region, Dispatched: dispatched})
	}
	return subjects
}

// findings are what the feeds know at one moment, by region.
type findings struct {
	surveys     map[string]*cluster.Survey
	failures    map[string]error
	ledgerMoved bool
}

// A review is the status after some findings, and when to look again without any.
type review struct {
	status *Plan
	again  time.Time
	err    error
}

func (r *roster) review(ctx context.Context, in findings) (out review) {
	defer contain.Panic(&out.err)
	freezes, err := r.goals.Freezes(ctx, r.cluster.Book)
	if err != nil {
		return review{err: err}
	}
	members, err := r.members(ctx, in)
	if err == nil {
		out.again, err = r.reviewObjects(ctx, in.ledgerMoved)
	}
	if err == nil {
		err = r.judgeChanged(ctx, members, in, freezes)
	}
	if err != nil {
		return review{err: err}
	}
	out.status, out.again = r.frame(), earlier(out.again, freezes.Changes)
	plan := out.status
	plan.Source = *r.source
	var removed []*Job
	for _, m := range members {
		v := r.verdicts[m.key]
		switch out.again = earlier(out.again, v.again); {
		case v.err != nil:
			plan.Errors = append(plan.Errors, r.problem(m.key, m.spec, v.err))
		case v.job != nil && v.job.Action == Prune:
			// The guard may hold it back, and the verdict must not remember that.
			job := *v.job
			removed = append(removed, &job)
		case v.job != nil:
			plan.Jobs = append(plan.Jobs, v.job)
		}
	}
	r.objects.addTo(plan)
	if r.whole() {
		r.warnOfDoubts(plan, in.surveys)
		r.guardPruning(plan, removed, r.left)
	}
	plan.Jobs = append(plan.Jobs, removed...)
	out.err = cmp.Or(r.addUnchecked(ctx, plan), r.addFreezes(ctx, plan))
	arrange(plan)
	return out
}

func (r *roster) warnOfDoubts(plan *Plan, surveys map[string]*cluster.Survey) {
	for _, k := range r.left.doubted() {
		if survey := surveys[k.Region]; survey != nil && survey.Jobs[job.Key(k)] != nil && !survey.Jobs[job.Key(k)].Stop {
			r.warnOfDoubt(plan, k, r.left.doubts[k])
		}
	}
}

// A member is a job on the roster.
type member struct {
	subject
	removed bool
}

// members returns the jobs that are declared, those that were removed from Git or whose
// files are broken, and any others that are wanted.
func (r *roster) members(ctx context.Context, in findings) ([]member, error) {
	names, distinct, err := r.regionNames(ctx, in)
	if err != nil {
		return nil, err
	}
	if in.ledgerMoved && r.whole() {
		r.left, r.fileless = removal{}, r.unloaded(distinct)
		for _, region := range distinct {
			r.left.add(r.removed(region))
		}
	}
	var members []member
	listed := map[Key]bool{}
	add := func(m member) {
		if k := (Key{names[m.key.Region], m.key.Namespace, m.key.ID}); !listed[k] {
			listed[k], members = true, append(members, m)
		}
	}
	for _, s := range r.declared {
		add(member{subject: s})
	}
	for _, k := range r.left.keys {
		add(member{subject{key: k}, true})
	}
	for _, s := range r.fileless {
		add(member{subject: s})
	}
	for _, region := range distinct {
		if r.all {
			for _, s := range everyJob(in.surveys[region]) {
				add(member{subject: s})
			}
		}
	}
	return members, nil
}

// regionNames gives each region its real name, since the agent's own may be there
// twice: by its name, and without one. Each that answers is in distinct once.
func (r *roster) regionNames(ctx context.Context, in findings) (names map[string]string, distinct []string, err error) {
	names = map[string]string{}
	seen := map[string]bool{}
	for _, region := range r.regions {
		if names[region] = region; in.surveys[region] == nil {
			continue
		}
		if region == "" && len(r.regions) > 1 {
			servers, err := r.cluster.Client.Servers(ctx, region)
			if err != nil && fatal(ctx, err) {
				return nil, nil, err
			}
			names[region] = servers.Region
		}
		if !seen[names[region]] {
			seen[names[region]], distinct = true, append(distinct, region)
		}
	}
	return names, distinct, nil
}

// judgeChanged renews the verdicts that the findings, or time, have put in doubt.
func (r *roster) judgeChanged(ctx context.Context, members []member, in findings, freezes policy.Freezes) error {
	nodes := map[string]uint64{}
	for region, survey := range in.surveys {
		nodes[region] = traceOfNodes(survey)
	}
	verdicts := make(map[Key]*verdict, len(members))
	var doubted []*verdict
	for _, m := range members {
		survey, last := in.surveys[m.key.Region], r.verdicts[m.key]
		if survey == nil {
			verdicts[m.key] = &verdict{member: m, err: in.failures[m.key.Region], offline: true}
			continue
		}
		v := &verdict{member: m, trace: traceOf(survey, job.Key(m.key), nodes[m.key.Region]), frozen: freezes.Over(job.Key(m.key))}
		if last != nil && !last.offline && !in.ledgerMoved {
			v.record = last.record
		} else {
			v.record, _ = r.cluster.Book.Cached(job.Key(m.key)) // the assessment reports the error
		}
		unchanged := last != nil && last.sameInputs(v)
		if unchanged && (last.again.IsZero() || time.Now().Before(last.again)) {
			verdicts[m.key] = last
			continue
		}
		if verdicts[m.key] = v; unchanged {
			v.looks = last.looks + 1
		}
		doubted = append(doubted, v)
	}
	if err := r.decide(ctx, in.surveys, doubted); err != nil {
		return err
	}
	r.verdicts = verdicts
	return nil
}

func (r *roster) decide(ctx context.Context, surveys map[string]*cluster.Survey, verdicts []*verdict) error {
	nextRound := r.health.NextRound()
	assessments := make([]assessment, len(verdicts))
	var present, removed []*assessment
	for i, v := range verdicts {
		if assessments[i].subject = v.subject; v.removed {
			removed = append(removed, &assessments[i])
		} else {
			present = append(present, &assessments[i])
		}
	}
	if err := r.assess(ctx, surveys, present); err != nil {
		return err
	}
	err := judgeEach(ctx, removed, func(ctx context.Context, s subject) (*Job, error) {
		return r.assessRemoved(ctx, surveys[s.key.Region], s.key)
	})
	for i, v := range verdicts {
		v.job, v.err = assessments[i].job, assessments[i].err
		v.schedule(r.health, nextRound)
	}
	return err
}

func (r *roster) assessRemoved(ctx context.Context, survey *cluster.Survey, k Key) (*Job, error) {
	if survey.Jobs[job.Key(k)] == nil && !r.options.Prune {
		return nil, nil
	}
	s, err := r.cluster.Observe(ctx, job.Key(k))
	if err != nil {
		return nil, err
	}
	frozen, err := r.frozen(ctx, s.Key)
	if err != nil {
		return nil, err
	}
	if job := r.toPrune(s, frozen); job != nil || !r.all || s.Job == nil {
		return job, nil
	}
	return r.untracked(s), nil
}
