package tui

import (
	"testing"

	"github.com/jobctl/jobctl/diff"
)

func TestTheObjectsAreCountedAndListedAsTheyChange(t *testing.T) {
	with := func(sync diff.Sync, reason string) diff.Snapshot {
		snapshot := shop()
		snapshot.Status.Objects = []*diff.Object{
			{ObjectKey: diff.ObjectKey{Kind: diff.NamespaceObject, Name: "shop"}, Sync: diff.Synced, File: "ns.hcl"},
			{ObjectKey: diff.ObjectKey{Kind: diff.VariableObject, Namespace: "shop", Name: "db"}, Sync: sync, Reason: reason, File: "db\x1b.hcl"},
		}
		return snapshot
	}
	s := newScreen(size{120, 24}, false).gets(with(diff.Drifted, "edited in Nomad"))
	s.shows(t, "1 of 2 objects not synced (press o)")
	s.types("o").shows(t, `drifted   Variable db in shop · db\x1b.hcl`)
	s.shows(t, "edited in Nomad")
	s.gets(with(diff.Synced, "")).shows(t, "synced    Variable db in shop")
	s.types("esc").shows(t, "2 objects synced")
}
