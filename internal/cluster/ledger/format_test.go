package ledger

import (
	"encoding/json"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/lab"
)

// testdata/format1.json holds the Variables that jobctl left after runs of every kind,
// some of them killed. Users have ledgers like it, so it must never be changed.
func TestAStoredLedgerOfFormat1OpensWhole(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile("testdata/format1.json")
	lab.Must(t, err)
	var stored map[string]api.VariableItems
	lab.Must(t, json.Unmarshal(text, &stored))
	s := newSite(t, lab.Latest)
	for path, items := range stored {
		s.store(path, items)
	}

	records := s.records()
	for _, items := range stored {
		for item, text := range items {
			if id, ok := strings.CutPrefix(item, jobItem); ok {
				read, err := json.Marshal(records[id])
				lab.Must(t, err)
				if !sameJSON(t, text, string(read)) {
					t.Errorf("job %q is stored as\n%s\nand read as\n%s", id, text, read)
				}
			}
		}
	}
	for id, understood := range map[string]bool{
		"adopted":   records["adopted"].Applied.Outcome == record.Adopted && records["adopted"].Owner == record.Owner{Project: "shop", Target: "prod"},
		"agent":     records["agent"].Step.Unwinding() && records["agent"].Hold.Outcome == record.Aborted,
		"announced": records["announced"].Intent.After == records["announced"].Applied.Index,
		"failed":    records["failed"].Step.Kind == record.Retry && records["failed"].Hold.Outcome == record.Failed,
		"gone":      records["gone"].Applied.Outcome == record.Pruned,
		"migrate":   records["migrate"].Step.Kind == record.Renew && records["migrate"].Applied.Outcome == record.Succeeded,
		"nightly":   records["nightly"].Step.Kind == record.Launch && records["nightly"].Step.After > 0,
		"retried":   records["retried"].Applied.Retried,
		"scaled":    records["scaled"].Applied.Counts["main"] == 1,
		"suspended": records["suspended"].Suspension.Reason == "moving the database",
		"web":       records["web"].Step.Kind == record.Revert && records["web"].Hold.Outcome == record.RolledBack && len(records["web"].Past) == 2,
	} {
		if !understood {
			t.Errorf("job %q is read as %+v", id, records[id])
		}
	}
	if holder, err := s.book().HolderOf(t.Context(), s.key("agent")); holder != (Holder{"ci@runner", "abort"}) {
		t.Errorf("the lease is read as %v (%v)", holder, err)
	}
}

func sameJSON(t *testing.T, a, b string) bool {
	t.Helper()
	var first, second any
	lab.Must(t, json.Unmarshal([]byte(a), &first))
	lab.Must(t, json.Unmarshal([]byte(b), &second))
	return reflect.DeepEqual(first, second)
}
