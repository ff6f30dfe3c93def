package diff

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/jobctl/jobctl/internal/cluster"
	"github.com/jobctl/jobctl/internal/contain"
	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/state"
)

// An assessment is a subject's job or its error, once it has been judged.
type assessment struct {
	subject
	job *Job
	err error
}

// assess judges jobs in few requests. A region's survey, if it has one, settles those that
// are unchanged and well, and the others are looked at together. The error is not one job's alone.
func (a *assessor) assess(ctx context.Context, surveys map[string]*cluster.Survey, all []*assessment) error {
	err := judgeEach(ctx, all, func(ctx context.Context, s subject) (*Job, error) {
		if v := surveys[s.key.Region]; v != nil {
			return a.fromSurvey(ctx, v, s.key, s.spec)
		}
		return nil, nil
	})
	if err != nil {
		return err
	}
	open := slices.DeleteFunc(slices.Clone(all), func(one *assessment) bool { return one.job != nil || one.err != nil })
	batches, err := a.batches(ctx, surveys, open)
	if err != nil {
		return err
	}
	err = judgeEach(ctx, open, func(ctx context.Context, s subject) (*Job, error) {
		observed, err := a.observe(ctx, batches[s.key.Region], s)
		if err != nil {
			return nil, err
		}
		return a.judge(ctx, observed, s.spec)
	})
	for _, one := range all {
		a.addHints(one.job)
	}
	return err
}

// batches looks at the jobs of each region that can be listed, and has more than a few of them.
func (a *assessor) batches(ctx context.Context, surveys map[string]*cluster.Survey, open []*assessment) (map[string]*cluster.Batch, error) {
	byRegion := map[string][]job.Key{}
	for _, one := range open {
		byRegion[one.key.Region] = append(byRegion[one.key.Region], job.Key(one.key))
	}
	batches := map[string]*cluster.Batch{}
	for region, keys := range byRegion {
		if len(keys) <= fewJobs || surveys[region] == nil {
			continue
		}
		// Without a batch each job is read by itself, which tells whose failure it is.
		var err error
		if batches[region], err = a.cluster.Batch(ctx, keys); err != nil && fatal(ctx, err) {
			return nil, err
		}
	}
	return batches, nil
}

func (a *assessor) observe(ctx context.Context, batch *cluster.Batch, s subject) (*state.State, error) {
	if batch == nil {
		return a.cluster.Observe(ctx, job.Key(s.key))
	}
	return batch.Observe(ctx, job.Key(s.key), s.spec)
}

// judgeEach stores what judge says of each job, and stops at a fatal error.
func judgeEach(ctx context.Context, all []*assessment, judge func(context.Context, subject) (*Job, error)) error {
	g, ctx := errgroup.WithContext(ctx)
	queue := make(chan *assessment, len(all))
	for _, one := range all {
		queue <- one
	}
	close(queue)
	// A goroutine for each job would have to grow its stack each time.
	for range min(readers, len(all)) {
		g.Go(func() error {
			for one := range queue {
				one.err = contain.Call(func() (err error) {
					one.job, err = judge(ctx, one.subject)
					return err
				})
				if one.err != nil && fatal(ctx, one.err) {
					return one.err
				}
			}
			return nil
		})
	}
	return g.Wait()
}
