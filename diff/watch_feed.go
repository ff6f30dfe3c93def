package diff

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/time/rate"

	"github.com/jobctl/jobctl/internal/cluster"
	"github.com/jobctl/jobctl/internal/cluster/ledger"
	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/job"
)

const (
	lists = int(cluster.Nodes) + 1
	// pulse is the feed after the lists.
	pulse = lists

	// A busy cluster changes all the time, and each change costs a whole list.
	listEvery, listBurst = 400 * time.Millisecond, 5
	afterFailure         = time.Second
	afterRefusal         = time.Minute
	pulseEvery           = 10 * time.Second
	pulsePatience        = 8 * time.Second
)

// A feed keeps the survey of one region current.
type feed struct {
	survey cluster.Survey
	// answered says which lists have been read, and failures which reads last failed.
	answered [lists]bool
	failures [lists + 1]error
	stop     context.CancelFunc
}

// A reading is the end of one request of a feed.
type reading struct {
	// void is closed once the feed has been stopped or started again.
	void   <-chan struct{}
	feed   *feed
	part   int
	update func(*cluster.Survey)
	err    error
}

func (f *feed) start(ctx context.Context, c *cluster.Cluster, readings chan<- reading) {
	if f.stop != nil {
		f.stop()
	}
	ctx, f.stop = context.WithCancel(ctx)
	tell := func(part int, update func(*cluster.Survey), err error) {
		select {
		case readings <- reading{ctx.Done(), f, part, update, err}:
		case <-ctx.Done():
		}
	}
	region := f.survey.Region
	for part := range lists {
		go followList(ctx, c, region, cluster.Part(part), func(update func(*cluster.Survey), err error) { tell(part, update, err) })
	}
	go takePulse(ctx, c.Client, region, func(err error) { tell(pulse, nil, err) })
}

func followList(ctx context.Context, c *cluster.Cluster, region string, part cluster.Part, tell func(func(*cluster.Survey), error)) {
	pace := rate.NewLimiter(rate.Every(listEvery), listBurst)
	for after := uint64(0); pace.Wait(ctx) == nil; {
		update, index, err := c.Refresh(ctx, region, part, after)
		tell(update, err)
		switch {
		case err != nil && after > 0:
			index = 0 // ask at once: a proxy may only have dropped an idle connection
		case err != nil:
			index, _ = 0, nomad.Sleep(ctx, afterFailure)
		case index == 0:
			_ = nomad.Sleep(ctx, afterRefusal)
		}
		after = index
	}
}

// takePulse notices a Nomad that has gone without closing its connections, which a
// blocking query cannot tell from a quiet one. It asks for a list that is always empty.
func takePulse(ctx context.Context, client *nomad.Client, region string, tell func(error)) {
	silent := fmt.Errorf("no answer from Nomad at %s; check the network and the agent", client.Address())
	for pause := pulseEvery; nomad.Sleep(ctx, pause) == nil; {
		asking, cancel := context.WithTimeoutCause(ctx, pulsePatience, silent)
		_, _, err := client.ListVariables(asking, job.Scope{Region: region, Namespace: nomad.AllNamespaces}, ledger.Prefix+"pulse/", 0)
		cancel()
		if pause = afterFailure; !errors.Is(err, silent) {
			pause, err = pulseEvery, nil
		}
		tell(err)
	}
}

// take notes a reading, and reports whether the feed's connections may be dead.
func (f *feed) take(r reading) (restart bool) {
	restart = r.part == pulse && r.err == nil && f.failures[pulse] != nil
	if f.failures[r.part] = r.err; r.err == nil && r.part != pulse {
		r.update(&f.survey)
		f.answered[r.part] = true
	}
	return restart
}

func (f *feed) complete() bool { return f.answered == [lists]bool{true, true, true, true, true} }

func (f *feed) failure() error {
	for _, err := range f.failures {
		if err != nil {
			return err
		}
	}
	return nil
}
