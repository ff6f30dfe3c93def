package ledger

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/record"
)

// Records are packed into pages, which form a binary tree. A job's record is in the
// first page on the path of its ID's hash that had room when the job came. A page
// that once ran out of room is marked full for good, so two writers always agree on
// where a record belongs, and no write ever spans two Variables.
const (
	rootPage   = Prefix + "records"
	formatItem = "format"
	fullItem   = "full"
	jobItem    = "job:"
	notesItem  = "notes:"

	variableLimit = 64 << 10
	// recordRoom is what a record and its notes are given beside their names, to grow into.
	// More would mean more pages, and each costs every plan a request.
	recordRoom = 800
)

// ErrUnreadable marks a record that is damaged or of a newer format. It is never overwritten.
var ErrUnreadable = errors.New("the ledger cannot be read")

const costOfLoss = "a job that loses its record keeps running, and loses its history, hold and suspension"

// A page never changes once it is in the cache. Its index is 0 if it is not stored.
type page struct {
	path  string
	index uint64
	items api.VariableItems
}

func isPage(path string) bool {
	bits, below := strings.CutPrefix(path, rootPage+"-")
	return path == rootPage || (below && bits != "" && strings.Trim(bits, "01") == "")
}

func pageOf(path string, v *api.Variable) *page {
	if v == nil {
		return &page{path: path}
	}
	return &page{path, v.ModifyIndex, v.Items}
}

func (p *page) full() bool { return p.items[fullItem] != "" }

// next returns the path of the page below p on a job's way.
func (p *page) next(id string) string {
	sum := sha256.Sum256([]byte(id))
	path := p.path
	if path == rootPage {
		path += "-"
	}
	depth := len(path) - len(rootPage) - 1
	return path + strconv.Itoa(int(sum[depth/8]>>(7-depth%8)&1))
}

func (p *page) check(namespace string) error {
	if p.index == 0 {
		return nil
	}
	return checkFormat(p.items, namespace, p.path)
}

func checkFormat(items api.VariableItems, namespace, path string) error {
	switch n, err := strconv.Atoi(items[formatItem]); {
	case err != nil || n < 1:
		return fmt.Errorf("%w: the Variable %s has no format number; fix it, or delete it with `nomad var purge -namespace %s %s`; %s", ErrUnreadable, path, namespace, path, costOfLoss)
	case n > format:
		return fmt.Errorf("%w: the Variable %s in namespace %s has format %d, and this jobctl knows format %d; upgrade jobctl", ErrUnreadable, path, namespace, n, format)
	}
	return nil
}

func (p *page) record(namespace, id string) (record.Record, error) {
	text, ok := p.items[jobItem+id]
	if !ok {
		return record.Record{}, nil
	}
	r, err := decode(text)
	if err != nil {
		return record.Record{}, fmt.Errorf("%w: the item %q of the Variable %s in namespace %s is damaged or from a newer jobctl (%w); upgrade jobctl, or fix or remove that item; %s",
			ErrUnreadable, jobItem+id, p.path, namespace, err, costOfLoss)
	}
	// Missing or damaged notes are no notes, also where a part of them can be read.
	if json.Unmarshal([]byte(p.items[notesItem+id]), &r.Notes) != nil {
		r.Notes = record.Notes{}
	}
	return r, nil
}

// decode refuses a field that it does not know, since the next write would drop it.
func decode(text string) (record.Record, error) {
	var r *record.Record
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&r); err != nil {
		return record.Record{}, err
	}
	if r == nil || strings.TrimSpace(text[decoder.InputOffset():]) != "" {
		return record.Record{}, errors.New("it is not one JSON object")
	}
	return *r, nil
}

// A draft is a page with changes that are yet to be written.
type draft struct {
	page
	changed  bool
	reserved int // bytes, by all its records; 0 until counted
}

func newDraft(p *page) *draft {
	d := &draft{page: page{p.path, p.index, api.VariableItems{}}}
	maps.Copy(d.items, p.items)
	return d
}

func (d *draft) set(item, value string) {
	if d.items[item] != value {
		d.items[formatItem], d.items[item], d.changed = strconv.Itoa(format), value, true
	}
}

func (d *draft) put(id string, r record.Record) {
	text, _ := json.Marshal(r) // a record.Record has nothing that fails to marshal
	d.set(jobItem+id, string(text))
	d.putNotes(id, r.Notes)
}

// putNotes keeps the notes of later releases.
func (d *draft) putNotes(id string, notes record.Notes) {
	all := map[string]json.RawMessage{}
	_ = json.Unmarshal([]byte(d.items[notesItem+id]), &all) // damaged notes are replaced
	for field := range reflect.TypeFor[record.Notes]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		delete(all, name)
	}
	text, _ := json.Marshal(notes)
	_ = json.Unmarshal(text, &all)
	if len(all) > 0 {
		text, _ = json.Marshal(all)
		d.set(notesItem+id, string(text))
	} else {
		d.remove(notesItem + id)
	}
}

func (d *draft) remove(item string) {
	if _, ok := d.items[item]; ok {
		delete(d.items, item)
		d.changed = true
	}
}

// roomFor returns the bytes that a record reserves.
func roomFor(id string, r record.Record) int {
	return len(id) + len(r.Project) + len(r.Target) + len(r.File) + recordRoom
}

// admit reserves room for a new record, or marks the page full.
func (d *draft) admit(id string, r record.Record) bool {
	if d.reserved == 0 {
		for item := range d.items {
			if id, ok := strings.CutPrefix(item, jobItem); ok {
				r, _ := d.record("", id) // a damaged record still takes its share
				d.reserved += roomFor(id, r)
			}
		}
	}
	if d.reserved > 0 && d.reserved+roomFor(id, r) > variableLimit {
		d.set(fullItem, "true")
		return false
	}
	d.reserved += roomFor(id, r)
	return true
}

func (d *draft) size() (n int) {
	for item, value := range d.items {
		n += len(item) + len(value)
	}
	return n
}

// optionalFields are dropped in this order when a page is too large.
var optionalFields = []func(*record.Record){
	func(r *record.Record) { r.Past = nil },
	// Without this proof, the job is compared with its spec instead.
	func(r *record.Record) { r.Applied.Index, r.Applied.Counts = 0, nil },
	func(r *record.Record) { r.Hold.Reason, r.Suspension.Reason = "", "" },
}

// shrink drops optional fields and then notes, no more than it must, and reports
// whether the page fits into a Variable.
func (d *draft) shrink() bool {
	fits := func() bool { return d.size() <= variableLimit }
	items := slices.Sorted(maps.Keys(d.items))
	for _, drop := range optionalFields {
		for _, item := range items {
			if fits() {
				return true
			}
			id, isJob := strings.CutPrefix(item, jobItem)
			if r, err := d.record("", id); isJob && err == nil {
				drop(&r)
				d.put(id, r)
			}
		}
	}
	for _, item := range items {
		if strings.HasPrefix(item, notesItem) && !fits() {
			d.remove(item)
		}
	}
	return fits()
}
