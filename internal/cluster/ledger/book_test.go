package ledger

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }

// A site is one namespace of a real server, behind a proxy.
type site struct {
	t *testing.T
	*lab.Cluster
	proxy *lab.Proxy
}

func newSite(t *testing.T, version string) site {
	t.Helper()
	c := lab.SharedWith(t, lab.Options{Version: version})
	return site{t, c, c.Proxy(t)}
}

func (s site) key(id string) job.Key { return job.Key{Namespace: s.Namespace, ID: id} }

// book returns a Book with nothing cached, as another run would have.
func (s site) book() *Book { return NewBook(nomad.New(s.proxy.API)) }

func (s site) sync(b *Book) *Book {
	s.t.Helper()
	_, _, err := b.Load(s.t.Context(), s.key("").Scope(), 0)
	lab.Must(s.t, err)
	return b
}

// records reads the whole ledger anew.
func (s site) records() map[string]record.Record {
	s.t.Helper()
	b, records := s.sync(s.book()), map[string]record.Record{}
	keys, unreadable := b.Keys("")
	lab.Must(s.t, errors.Join(unreadable...))
	for _, k := range keys {
		r, err := b.Cached(k)
		lab.Must(s.t, err)
		records[k.ID] = r
	}
	return records
}

// edit makes one edit to the records of many jobs.
func (s site) edit(b *Book, ids []string, edit func(*record.Record)) {
	edits := map[job.Key]Edit{}
	for _, id := range ids {
		edits[s.key(id)] = func(r record.Record) (record.Record, error) { edit(&r); return r, nil }
	}
	for k, err := range b.UpdateAll(s.t.Context(), edits) {
		s.t.Errorf("job %q: %v", k.ID, err)
		return
	}
}

func (s site) store(path string, items api.VariableItems) {
	s.t.Helper()
	_, _, err := s.API.Variables().Create(&api.Variable{Path: path, Items: items}, nil)
	lab.Must(s.t, err)
}

func (s site) items(path string) api.VariableItems {
	s.t.Helper()
	v, _, err := s.API.Variables().Read(path, nil)
	lab.Must(s.t, err)
	return v.Items
}

func (s site) pages() int {
	s.t.Helper()
	pages, _, err := s.API.Variables().PrefixList(rootPage, nil)
	lab.Must(s.t, err)
	return len(pages)
}

func jobIDs(n int) (ids []string) {
	for i := range n {
		ids = append(ids, fmt.Sprintf("job-%03d", i))
	}
	return ids
}

func count(r *record.Record) { r.Applied.Version++ }

func TestConcurrentWritersLoseNothingWhilePagesFill(t *testing.T) {
	t.Parallel()
	lab.EachVersion(t, func(t *testing.T, version string) {
		const writers = 4
		s, ids := newSite(t, version), jobIDs(400)
		var wg sync.WaitGroup
		for range writers {
			wg.Go(func() { s.edit(s.book(), ids, count) })
		}
		wg.Wait()
		records := s.records()
		for _, id := range ids {
			if got := records[id].Applied.Version; got != writers {
				t.Fatalf("job %q was counted %d times by %d writers", id, got, writers)
			}
		}
		if s.pages() < 4 {
			t.Errorf("%d records are on only %d pages", len(ids), s.pages())
		}
	})
}

func TestManyNewRecordsTakeOneWriteAPage(t *testing.T) {
	t.Parallel()
	s, ids := newSite(t, lab.Latest), jobIDs(1000)
	s.edit(s.book(), ids, count)
	if writes, pages := len(s.proxy.Matching(lab.Writes)), s.pages(); writes != pages || pages > 31 {
		t.Errorf("%d writes made %d pages", writes, pages)
	}
	for _, id := range ids[:5] {
		s.proxy.Reset()
		r, _, err := s.book().Fetch(t.Context(), s.key(id))
		if requests := s.proxy.Requests(); err != nil || r.Applied.Version != 1 || len(requests) > 6 {
			t.Errorf("%v found %+v (%v)", requests, r, err)
		}
	}
}

func TestOddJobIDs(t *testing.T) {
	t.Parallel()
	ids := []string{"format", "full", "job:web", "web", "Web", "a.b/c", "../records", "名前", `"<&>\`, "%2F?#", strings.Repeat("long", 500)}
	lab.EachVersion(t, func(t *testing.T, version string) {
		s, want := newSite(t, version), map[string]record.Record{}
		b := s.book()
		for _, id := range ids {
			want[id] = record.Record{File: id}
			lab.Must(t, b.Update(t.Context(), s.key(id), Replace(record.Record{}, want[id])))
			s.acquire(b, id, Claim{Waiting: func(Holder) { t.Errorf("job %q shares its lease", id) }})
		}
		if got := s.records(); !maps.EqualFunc(got, want, record.Record.Equal) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}

func TestEveryRecordOfAFullPageCanGrow(t *testing.T) {
	t.Parallel()
	hash, commit, text := strings.Repeat("a", 64), strings.Repeat("c", 40), record.Brief(strings.Repeat("<", 999))
	grow := func(r *record.Record) {
		r.Seen = record.Commit{ID: commit, Time: 1_800_000_000}
		for version := range uint64(8) {
			*r = r.Succeed(record.Applied{Hash: hash, Commit: commit, Created: 10_000_000, Version: 100 + version, Index: 20_000_000, Outcome: record.Failed, Counts: map[string]int{"web": 10}})
		}
		r.Intent = record.Intent{Hash: hash, Commit: commit, After: 20_000_000}
		r.Hold = record.Hold{Hash: hash, Version: 107, Outcome: record.Failed, Reason: text}
		r.Suspension = record.Suspension{By: "someone@somewhere", Reason: text, Since: 1_800_000_000}
		r.Step = record.Step{Kind: record.Revert, From: 107, Created: 10_000_000, To: 106}
	}
	lab.EachVersion(t, func(t *testing.T, version string) {
		s, ids := newSite(t, version), jobIDs(100)
		b := s.book()
		s.edit(b, ids, func(r *record.Record) { r.Project, r.Target, r.File = "shop", "prod", "web.nomad.hcl" })
		s.edit(b, ids, grow)
		records := s.records()
		for _, id := range ids {
			if r := records[id]; r.Applied.Hash != hash || r.Intent.Hash != hash || r.Hold.Hash != hash || r.Suspension.By == "" || r.Step.To != 106 {
				t.Fatalf("job %q has lost what matters: %+v", id, r)
			}
		}
		err := b.Update(t.Context(), s.key(ids[0]), func(r record.Record) (record.Record, error) {
			r.File = strings.Repeat("x", variableLimit)
			return r, nil
		})
		if err == nil || !strings.Contains(err.Error(), "outgrown") {
			t.Errorf("a record that no page holds gave %v", err)
		}
	})
}

func TestAStaleCacheOverwritesNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t, lab.Latest)
	first, second, third := record.Record{File: "first"}, record.Record{File: "second"}, record.Record{File: "third"}
	stale, k := s.book(), s.key("web")
	lab.Must(t, stale.Update(t.Context(), k, Replace(record.Record{}, first)))
	lab.Must(t, s.sync(s.book()).Update(t.Context(), k, Replace(first, second)))
	if err := stale.Update(t.Context(), k, Replace(first, third)); !errors.Is(err, nomad.ErrConflict) || !s.records()["web"].Equal(second) {
		t.Errorf("the stale write gave %v and left %+v", err, s.records())
	}

	_, err := s.API.Variables().Delete(rootPage, nil)
	lab.Must(t, err)
	if r, _, err := stale.Fetch(t.Context(), k); err != nil || !r.Equal(record.Record{}) {
		t.Errorf("a deleted page still gives %+v (%v)", r, err)
	}
}

func TestABookFollowsARestoredSnapshot(t *testing.T) {
	t.Parallel()
	c := lab.New(t, lab.Options{})
	s := site{t, c, c.Proxy(t)}
	b, following, ids := s.book(), s.book(), []string{"web"}
	s.edit(b, ids, count)
	nomadCLI := lab.NewRunner(t, c.Program, t.TempDir(), c.Env()...)
	nomadCLI.Run("operator", "snapshot", "save", "saved").Want(0)
	s.edit(b, ids, count)
	s.sync(following)
	nomadCLI.Run("operator", "snapshot", "restore", "saved").Want(0)

	if r, err := s.sync(following).Cached(s.key("web")); err != nil || r.Applied.Version != 1 {
		t.Errorf("after the restore the loaded record is %+v (%v)", r, err)
	}
	if r, _, err := b.Fetch(t.Context(), s.key("web")); err != nil || r.Applied.Version != 1 {
		t.Errorf("after the restore the record is %+v (%v)", r, err)
	}
}

func TestWhatCannotBeReadIsNotOverwritten(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct{ format, record, says string }{
		"cut short":        {"1", `{"file":"a`, `"job:web"`},
		"empty":            {"1", ``, `"job:web"`},
		"null":             {"1", `null`, `"job:web"`},
		"two objects":      {"1", `{} {"file":"a"}`, `"job:web"`},
		"a wrong type":     {"1", `{"applied":{"version":"7"}}`, `"job:web"`},
		"an unknown field": {"1", `{"hold":{"version":1,"until":5}}`, `"until"`},
		"no format":        {"", `{}`, "nomad var purge"},
		"a newer format":   {"2", `{}`, "upgrade jobctl"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, lab.Latest)
			s.store(rootPage, api.VariableItems{formatItem: tc.format, "job:web": tc.record, "later": "kept"})
			update := func(id string) error {
				return s.book().Update(t.Context(), s.key(id), Replace(record.Record{}, record.Record{File: "new"}))
			}
			_, _, err := s.book().Fetch(t.Context(), s.key("web"))
			for _, err := range []error{err, update("web")} {
				if !errors.Is(err, ErrUnreadable) || !strings.Contains(err.Error(), tc.says) || !strings.Contains(err.Error(), s.Namespace) {
					t.Errorf("got %v, want it to name the namespace and %s", err, tc.says)
				}
			}
			if err := update("neighbour"); (err == nil) != (tc.format == "1") {
				t.Errorf("writing another record of the page gave %v", err)
			}
			if items := s.items(rootPage); items["job:web"] != tc.record || items[formatItem] != tc.format || items["later"] != "kept" {
				t.Errorf("the page became %v", items)
			}
		})
	}
}

func TestOtherVariablesAreNoPartOfTheLedger(t *testing.T) {
	t.Parallel()
	s := newSite(t, lab.Latest)
	s.store(rootPage+"-backup", api.VariableItems{"note": "a copy"})
	s.store(Prefix+"sync/told", api.VariableItems{"job:web": "?"})
	s.store(rootPage+"-0", api.VariableItems{formatItem: "1", "job:orphan": `{"file":"a"}`})
	if records := s.records(); len(records) != 0 {
		t.Errorf("found %v", records)
	}
}
