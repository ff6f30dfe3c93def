package feed

import (
	"testing"
	"time"

	"github.com/jobctl/jobctl/internal/cluster"
	"github.com/jobctl/jobctl/internal/job"
)

func TestLongAndStillListsAreReadLessOften(t *testing.T) {
	whole, closely := cluster.Subject{}, cluster.Closely([]job.Key{{ID: "web"}})
	for _, test := range []struct {
		name    string
		of      cluster.Subject
		part    cluster.Part
		entries int
		since   time.Duration
		news    bool
		want    time.Duration
	}{
		{"a short list", whole, cluster.Jobs, 10, time.Hour, true, 400 * time.Millisecond},
		{"a long one", whole, cluster.Jobs, 1000, time.Hour, true, 2 * time.Second},
		{"a very long one", whole, cluster.Jobs, 100_000, 0, true, 10 * time.Second},
		{"news of a rollout", closely, cluster.Deployments, 1, time.Hour, true, 200 * time.Millisecond},
		{"none for a while", closely, cluster.Deployments, 1, 8 * time.Second, false, 800 * time.Millisecond},
		{"none for long", closely, cluster.Deployments, 1, time.Hour, false, 2 * time.Second},
		{"a rollout's allocations", closely, cluster.Allocations, 1, time.Hour, false, 500 * time.Millisecond},
	} {
		p, began := newPace(test.of, test.part), time.Unix(1e9, 0)
		listing := cluster.Listing{Entries: test.entries}
		p.after(listing, began)
		if test.news {
			listing.Sum++
		}
		if got := p.after(listing, began.Add(test.since)); got != test.want {
			t.Errorf("%s is read every %s, want %s", test.name, got, test.want)
		}
	}
}
