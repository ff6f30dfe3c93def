package ledger

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/lab"
)

// everyNote returns notes in which no field is zero, whichever there are.
func everyNote() (notes record.Notes) {
	fill(reflect.ValueOf(&notes).Elem())
	return notes
}

func fill(v reflect.Value) {
	switch {
	case v.Kind() == reflect.Struct:
		for _, field := range v.Fields() {
			fill(field)
		}
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0))
	case v.Kind() == reflect.Map:
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		fill(key)
		fill(value)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.CanInt():
		v.SetInt(7)
	case v.CanUint():
		v.SetUint(7)
	case v.CanFloat():
		v.SetFloat(0.7)
	default:
		v.SetString("text")
	}
}

// laterNotes returns notes of that size which this release does not know.
func laterNotes(size int) string {
	return fmt.Sprintf(`{"later":%q}`, strings.Repeat("n", size-len(`{"later":""}`)))
}

func TestNotesAreStoredBesideTheRecord(t *testing.T) {
	t.Parallel()
	s, web := newSite(t, lab.Latest), []string{"web"}
	want := record.Record{File: "web", Notes: everyNote()}
	s.edit(s.book(), web, func(r *record.Record) { *r = want })
	if got, items := s.records()["web"], s.items(rootPage); !got.Equal(want) || items["job:web"] != `{"file":"web"}` {
		t.Errorf("%+v is stored as %v and read as %+v", want, items, got)
	}
	s.edit(s.sync(s.book()), web, func(r *record.Record) { r.Notes = record.Notes{} })
	if text, ok := s.items(rootPage)["notes:web"]; ok {
		t.Errorf("no notes are stored as %q", text)
	}
}

func TestNotesThatCannotBeReadStopNothing(t *testing.T) {
	t.Parallel()
	known, err := json.Marshal(everyNote())
	lab.Must(t, err)
	for name, tc := range map[string]struct{ stored, left string }{
		"of a later release":  {`{"later":{"a":[1]}}`, `{"later":{"a":[1]}}`},
		"cut short":           {string(known[:len(known)-1]), ""},
		"empty":               {``, ""},
		"null":                {`null`, ""},
		"a list":              {`[1]`, ""},
		"one of a wrong type": {strings.TrimSuffix(string(known), "}") + `,"heals":5}`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, web := newSite(t, lab.Latest), []string{"web"}
			s.store(rootPage, api.VariableItems{formatItem: "1", "job:web": `{"file":"web"}`, "notes:web": tc.stored, "notes:gone": string(known)})
			if records := s.records(); len(records) != 1 || !records["web"].Equal(record.Record{File: "web"}) {
				t.Errorf("the records are %+v", records)
			}
			s.edit(s.book(), web, func(r *record.Record) { r.Notes = everyNote() })
			if got := s.records()["web"].Notes; !reflect.DeepEqual(got, everyNote()) {
				t.Errorf("new notes are read as %+v", got)
			}
			s.edit(s.book(), web, func(r *record.Record) { r.Notes, r.Target = record.Notes{}, "prod" })
			if left := s.items(rootPage)["notes:web"]; left != tc.left {
				t.Errorf("%q is left, want %q", left, tc.left)
			}
		})
	}
}

func owned(r *record.Record) { r.Project, r.Target, r.File = "shop", "prod", "jobs/web.nomad.hcl" }

// seasoned is the record of a job that has had many versions.
func seasoned(r *record.Record) {
	hash, commit := strings.Repeat("a", 64), strings.Repeat("c", 40)
	r.Seen = record.Commit{ID: commit, Time: 1_800_000_000}
	for version := range uint64(8) {
		*r = r.Succeed(record.Applied{Hash: hash, Commit: commit, Created: 10_000_000, Version: 100 + version, Index: 20_000_000, Outcome: record.Succeeded})
	}
}

// troubled sets every field that no release may drop.
func troubled(r *record.Record) {
	r.Intent = record.Intent{Hash: r.Applied.Hash, Commit: r.Applied.Commit, After: 20_000_000}
	r.Hold = record.Hold{Hash: r.Applied.Hash, Version: 107, Outcome: record.RolledBack}
	r.Suspension = record.Suspension{By: "someone@somewhere", Since: 1_800_000_000}
	r.Step = record.Step{Kind: record.Revert, From: 107, Created: 10_000_000, To: 106}
}

func TestAFullPageOfRecordsWithNotes(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		notesSize             int
		troubled              bool
		keepsPast, keepsNotes bool
	}{
		"with usual notes it keeps everything": {notesSize: 120, keepsPast: true, keepsNotes: true},
		"with long notes it keeps the notes":   {notesSize: 250, keepsNotes: true},
		"at its worst it keeps the record":     {notesSize: 250, troubled: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, ids := newSite(t, lab.Latest), jobIDs(100)
			s.edit(s.book(), ids, owned)
			items := s.items(rootPage)
			var onPage []string
			for _, id := range ids {
				if items[jobItem+id] != "" {
					items[notesItem+id], onPage = laterNotes(tc.notesSize), append(onPage, id)
				}
			}
			s.store(rootPage, items)
			s.edit(s.book(), ids, seasoned)
			if tc.troubled {
				s.edit(s.book(), ids, troubled)
			}

			records, items := s.records(), s.items(rootPage)
			withPast, withNotes := 0, 0
			for _, id := range onPage {
				r := records[id]
				if r.Applied.Version != 107 || (r.Hold.Hash != "") != tc.troubled {
					t.Fatalf("job %q has lost what matters: %+v", id, r)
				}
				withPast += len(r.Past) / 5
				withNotes += len(items[notesItem+id]) / tc.notesSize
			}
			all := len(onPage)
			if items[fullItem] == "" || (tc.keepsPast && withPast < all) || (tc.keepsNotes && withNotes < all) {
				t.Errorf("of %d records, %d have their past and %d their notes; full is %q", all, withPast, withNotes, items[fullItem])
			}
			if withNotes == 0 || (!tc.troubled && withPast == 0) {
				t.Errorf("more was dropped than had to be: %d have their past and %d their notes", withPast, withNotes)
			}
		})
	}
}
