package lab_test

import (
	"testing"

	"github.com/jobctl/jobctl/internal/lab"
)

func TestProxyFaults(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		fault         lab.Fault
		fails, stored bool
	}{
		"none":       {lab.Fault{}, false, true},
		"cut":        {lab.Fault{Cut: true}, true, false},
		"status":     {lab.Fault{Status: 429}, true, false},
		"lost reply": {lab.Fault{LoseReply: true}, true, true},
		"skipped":    {lab.Fault{Cut: true, Skip: 1}, false, true},
		"no match":   {lab.Fault{Cut: true, Match: lab.Route("^GET ")}, false, true},
	} {
		t.Run(name, func(t *testing.T) {
			c := lab.Shared(t, lab.Latest)
			proxy := c.Proxy(t)
			proxy.Inject(tc.fault)
			_, _, err := proxy.API.Jobs().Register(lab.Job{ID: "web", Count: lab.Zero}.API(), nil)
			if stored := c.Job(t, "web") != nil; (err != nil) != tc.fails || stored != tc.stored {
				t.Errorf("got error %v and stored %v", err, stored)
			}
		})
	}
}

func TestAfterWriteCountsOnlyWrites(t *testing.T) {
	t.Parallel()
	c := lab.Shared(t, lab.Latest)
	proxy := c.Proxy(t)
	stored := make(chan int, 3)
	proxy.AfterWrite(2, func() {
		jobs, _, _ := c.API.Jobs().List(nil)
		stored <- len(jobs)
	})
	for _, id := range []string{"a", "b", "c"} {
		job := lab.Job{ID: id, Count: lab.Zero}.API()
		_, _, err := proxy.API.Jobs().Plan(job, false, nil)
		lab.Must(t, err)
		_, _, err = proxy.API.Jobs().Register(job, nil)
		lab.Must(t, err)
	}
	if len(stored) != 1 || <-stored != 2 {
		t.Error("the hook did not run once, with two jobs stored")
	}
	if all, writes := len(proxy.Requests()), len(proxy.Matching(lab.Writes)); all != 6 || writes != 3 {
		t.Errorf("recorded %d requests and %d writes, want 6 and 3", all, writes)
	}
}
