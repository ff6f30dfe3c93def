package diff

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/cluster"
	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/hidden"
	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/decide"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/policy"
	"github.com/jobctl/jobctl/internal/source"
	"github.com/jobctl/jobctl/spec"
)

// A Planner reads one cluster. It is safe for concurrent use, and gets faster
// when it is used again.
type Planner struct {
	cluster *cluster.Cluster
	toRollout
}

type toRollout = hidden.Link[source.Shared[Source, Options]]

// NewPlanner returns a Planner for the cluster behind client.
func NewPlanner(client *api.Client) *Planner {
	c := cluster.New(client)
	return &Planner{c, hidden.To(&source.Shared[Source, Options]{Cluster: c, Goals: goalsOf})}
}

// Plan says what applying the source would do. Trouble with one file or job is in
// the plan's Errors; the error is for what spoils the whole plan.
func (p *Planner) Plan(ctx context.Context, source Source, options Options) (*Plan, error) {
	if source.Project == nil {
		return nil, errors.New("a plan needs a project; load one with spec.Load")
	}
	a := p.assessor(source, options)
	a.detailed = true
	return a.plan(ctx)
}

// Status is Plan without changes and estimates. If the source has no project, it
// covers every job in the cluster. The jobs in Options.Only need not be in Git.
func (p *Planner) Status(ctx context.Context, source Source, options Options) (*Plan, error) {
	return p.assessor(source, options).plan(ctx)
}

const (
	// fewJobs are cheaper to read one by one than to find in lists of the whole cluster.
	fewJobs = 4
	readers = 16
)

// A subject is a job to assess. Its spec is nil if it is not in Git.
type subject struct {
	key  Key
	spec *spec.Spec
}

func (a *assessor) plan(ctx context.Context) (*Plan, error) {
	subjects := a.subjects()
	surveys, err := a.survey(ctx, subjects)
	if err != nil {
		return nil, err
	}
	if a.source.Project == nil && len(a.options.Only) == 0 {
		subjects = everyJob(surveys[""])
	}
	if a.objects, err = a.assessObjects(ctx, subjects); err != nil {
		return nil, err
	}
	plan := a.frame()
	if err := a.assessAll(ctx, plan, subjects, surveys); err != nil {
		return nil, err
	}
	a.objects.addTo(plan)
	if a.whole() {
		if err := a.addRemoved(ctx, plan, surveys); err != nil {
			return nil, err
		}
	}
	if a.whole() && !a.detailed {
		unloaded := slices.DeleteFunc(a.unloaded(slices.Collect(maps.Keys(surveys))), func(s subject) bool {
			return slices.ContainsFunc(plan.Jobs, func(j *Job) bool { return j.Key == s.key })
		})
		if err := a.assessAll(ctx, plan, unloaded, surveys); err != nil {
			return nil, err
		}
	}
	if err := a.addUnchecked(ctx, plan); err != nil {
		return nil, err
	}
	if err := a.addFreezes(ctx, plan); err != nil {
		return nil, err
	}
	arrange(plan)
	return plan, nil
}

// whole reports whether the run covers all of a project, and so can tell what has left it.
func (a *assessor) whole() bool {
	return a.source.Project != nil && !a.source.Project.Narrowed && len(a.options.Only) == 0
}

func (a *assessor) subjects() (subjects []subject) {
	var specs []*spec.Spec
	if a.source.Project != nil {
		specs = a.source.Project.Specs
	}
	if len(a.options.Only) == 0 {
		for _, s := range specs {
			subjects = append(subjects, subject{KeyOf(s), s})
		}
		return subjects
	}
	byKey := make(map[Key]*spec.Spec, len(specs))
	for _, s := range specs {
		byKey[KeyOf(s)] = s
	}
	for _, k := range a.options.Only {
		subjects = append(subjects, subject{k, byKey[k]})
	}
	return subjects
}

// unloaded returns the recorded jobs whose files are broken: they still run, and have a status.
func (a *assessor) unloaded(regions []string) (subjects []subject) {
	if len(a.broken) == 0 {
		return nil
	}
	for _, region := range regions {
		keys, _ := a.cluster.Book.Keys(region)
		for _, k := range keys {
			if record, _ := a.cluster.Book.Cached(k); a.broken[record.File] && a.goals.Owns(record.Owner) {
				subjects = append(subjects, subject{key: Key(k)})
			}
		}
	}
	return subjects
}

// everyJob leaves out the children of periodic and parameterized jobs.
func everyJob(v *cluster.Survey) (subjects []subject) {
	for k, stub := range v.Jobs {
		if stub.ParentID == "" {
			subjects = append(subjects, subject{key: Key(k)})
		}
	}
	return subjects
}

// survey lists each region that has more than a few of the jobs. The others map to nil.
func (a *assessor) survey(ctx context.Context, subjects []subject) (map[string]*cluster.Survey, error) {
	counts := map[string]int{}
	for _, s := range subjects {
		counts[s.key.Region]++
	}
	switch {
	case len(subjects) > 0:
	case a.source.Project == nil:
		counts[""] = fewJobs + 1
	default:
		counts[a.source.Project.Target.Region] = 0
	}
	surveys := map[string]*cluster.Survey{}
	a.listed = map[string]bool{}
	for region, n := range counts {
		surveys[region] = nil
		if n <= fewJobs {
			if err := a.listLedger(ctx, region); err != nil {
				return nil, err
			}
			continue
		}
		var err error
		// A region that cannot be listed fails its own jobs, one by one, and no others.
		if surveys[region], err = a.cluster.Survey(ctx, region); err != nil && (len(counts) == 1 && region == "" || fatal(ctx, err)) {
			return nil, err
		}
		a.listed[region] = surveys[region] != nil
	}
	return surveys, nil
}

// listLedger reads what a whole project's plan needs of a region that is not surveyed: the
// jobs that were removed from Git, and the freezes.
func (a *assessor) listLedger(ctx context.Context, region string) error {
	if !a.whole() {
		return nil
	}
	_, err := a.cluster.List(ctx, cluster.Subject{Region: region}, cluster.Variables, 0)
	a.listed[region] = err == nil
	if err != nil && fatal(ctx, err) {
		return err
	}
	return nil
}

// fatal reports whether an error is not one job's alone.
func fatal(ctx context.Context, err error) bool {
	return ctx.Err() != nil || errors.Is(err, nomad.ErrUnavailable) || errors.Is(err, nomad.ErrConnection)
}

func (a *assessor) assessAll(ctx context.Context, plan *Plan, subjects []subject, surveys map[string]*cluster.Survey) error {
	all := make([]*assessment, len(subjects))
	for i, s := range subjects {
		all[i] = &assessment{subject: s}
	}
	if err := a.assess(ctx, surveys, all); err != nil {
		return err
	}
	for _, one := range all {
		if one.err != nil {
			plan.Errors = append(plan.Errors, a.problem(one.key, one.spec, one.err))
		} else {
			plan.Jobs = append(plan.Jobs, one.job)
		}
	}
	return nil
}

// addUnchecked says what the token was not allowed to look at.
func (a *assessor) addUnchecked(ctx context.Context, plan *Plan) error {
	addUnseenChecks(plan)
	scopes, system := map[job.Scope]bool{}, map[string]bool{}
	for _, j := range plan.Jobs {
		scopes[job.Key(j.Key).Scope()] = true
		system[j.Region] = system[j.Region] || j.Type == string(state.System)
	}
	note := func(namespace, message string) {
		plan.Warnings = append(plan.Warnings, Problem{Namespace: namespace, Message: message})
	}
	for _, s := range slices.SortedFunc(maps.Keys(scopes), func(x, y job.Scope) int { return cmp.Compare(x.Namespace, y.Namespace) }) {
		if forbidden, err := a.cluster.Book.Forbidden(ctx, s); err != nil && fatal(ctx, err) {
			return err
		} else if forbidden {
			note(s.Namespace, "could not check the ledger of namespace "+s.Namespace+
				": the token may not read Variables under jobctl/, so holds, owners, drift and jobs to prune are unknown")
		}
	}
	for region, has := range system {
		if servers, err := a.cluster.Client.Servers(ctx, region); err == nil && has && servers.Newest == nil {
			note("", "could not check which nodes lack a system job: the token may not read nodes")
		}
	}
	if a.unplanned.Load() {
		note("", "could not check allocation counts and placement: the token may not plan jobs (plan-job or submit-job)")
	}
	return nil
}

// arrange sorts a plan, and says which jobs wait for which.
func arrange(plan *Plan) {
	slices.SortFunc(plan.Jobs, func(a, b *Job) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Region, b.Region))
	})
	slices.SortStableFunc(plan.Errors, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Job, b.Job))
	})
	byKey := make(map[Key]*Job, len(plan.Jobs))
	for _, j := range plan.Jobs {
		byKey[j.Key] = j
	}
	for i, j := range plan.Jobs {
		if j.Spec == nil || (j.Action != Create && j.Action != Update) {
			continue
		}
		var waits []string
		for _, need := range j.Spec.Needs() {
			dependency := policy.Dependency{Key: job.Key(KeyOf(need)), Kind: state.KindOf(need.Job)}
			if planned := byKey[KeyOf(need)]; planned != nil {
				dependency.Action, dependency.Health = decide.Action(planned.Action), state.Health(planned.Health)
			}
			if awaited := dependency.Awaited(); awaited != "" {
				waits = append(waits, awaited)
			}
		}
		if len(waits) > 0 {
			// A watcher shares its jobs between plans.
			waiting := *j
			waiting.Waits = slices.Concat(waits, j.Waits)
			plan.Jobs[i] = &waiting
		}
	}
}
