package ledger_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/jobctl/jobctl/internal/cluster/ledger"
	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/lab"
	"github.com/jobctl/jobctl/internal/object"
)

func TestTwoWritersKeepEachObjectsRecordOnce(t *testing.T) {
	t.Parallel()
	const objects = 400
	c := lab.SharedWith(t, lab.Options{Version: lab.Latest})
	key := func(i int) object.Key {
		return object.Key{Kind: object.Variable, Namespace: c.Namespace, Name: fmt.Sprint("app/", i)}
	}
	// The record is as long as one gets, so that a page that takes too many overflows.
	count := func(r object.Record) object.Record {
		r.Owner, r.File = record.Owner{Project: "example.com/ops/jobs", Target: "prod"}, "secrets/app.sops.yaml"
		r.Seen, r.Hash = record.Commit{ID: strings.Repeat("c", 64), Time: 1 << 31}, strings.Repeat("h", 64)
		r.Origin = record.Origin{Of: "12345678", Parents: "12345678 12345678", Branch: strings.Repeat("b", 20), Uncommitted: true, CallersNamespace: true, CallersRegion: true}
		r.Created, r.Intent = 1<<40, object.Updating
		r.Index++
		return r
	}
	var writers sync.WaitGroup
	for range 2 {
		writers.Go(func() {
			edits := map[object.Key]ledger.ObjectEdit{}
			for i := range objects {
				edits[key(i)] = count
			}
			for k, err := range ledger.NewObjects(nomad.New(c.API), "").Update(t.Context(), edits) {
				t.Errorf("%s: %v", k, err)
			}
		})
	}
	writers.Wait()

	reader := ledger.NewObjects(nomad.New(c.API), "")
	lab.Must(t, reader.Load(t.Context()))
	for i := range objects {
		if r, err := reader.Record(key(i)); err != nil || r.Index != 2 {
			t.Fatalf("%s was edited %d times, want twice (%v)", key(i), r.Index, err)
		}
	}
}
