package ledger

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"

	"github.com/hashicorp/nomad/api"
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

	variableLimit = 64 << 10
	// reserved is the room that a record is given beside its names, to grow into.
	reserved = 680
)

// ErrUnreadable marks a record that is damaged or of a newer format. It is never overwritten.
var ErrUnreadable = errors.New("the ledger cannot be read")

// A page never changes once it is in the cache. Its index is 0 if it is not stored.
type page struct {
	path  string
	index uint64
	items api.VariableItems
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
		return fmt.Errorf("%w: the Variable %s has no format number; mend it, or delete it with `nomad var purge -namespace %s %s`, which costs only history", ErrUnreadable, path, namespace, path)
	case n > format:
		return fmt.Errorf("%w: the Variable %s has format %d, and this jobctl knows format %d; upgrade jobctl", ErrUnreadable, path, n, format)
	}
	return nil
}

func (p *page) record(namespace, id string) (Record, error) {
	var r Record
	text, ok := p.items[jobItem+id]
	if !ok {
		return r, nil
	}
	if err := json.Unmarshal([]byte(text), &r); err != nil {
		return Record{}, fmt.Errorf("%w: the item %q of the Variable %s in namespace %s is damaged (%w); mend or remove that item, which costs only history",
			ErrUnreadable, jobItem+id, p.path, namespace, err)
	}
	return r, nil
}

// A draft is a page with changes that are yet to be written.
type draft struct {
	page
	changed bool
	claimed int // bytes that its records have reserved; 0 until counted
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

func (d *draft) put(id string, r Record) {
	text, _ := json.Marshal(r) // a Record has nothing that fails to marshal
	d.set(jobItem+id, string(text))
}

func claim(id string, r Record) int {
	return len(id) + len(r.Project) + len(r.Target) + len(r.File) + reserved
}

// admit reserves room for a new record, or marks the page full.
func (d *draft) admit(id string, r Record) bool {
	if d.claimed == 0 {
		for item := range d.items {
			if id, ok := strings.CutPrefix(item, jobItem); ok {
				r, _ := d.record("", id) // a damaged record still takes its share
				d.claimed += claim(id, r)
			}
		}
	}
	if d.claimed > 0 && d.claimed+claim(id, r) > variableLimit {
		d.set(fullItem, "true")
		return false
	}
	d.claimed += claim(id, r)
	return true
}

func (d *draft) size() (n int) {
	for item, value := range d.items {
		n += len(item) + len(value)
	}
	return n
}

// squeeze gives up history when most records of a page outgrow their room at once.
func (d *draft) squeeze() {
	if d.size() <= variableLimit {
		return
	}
	for item := range d.items {
		id, ok := strings.CutPrefix(item, jobItem)
		if r, err := d.record("", id); ok && err == nil {
			r.Past, r.Hold.Reason = nil, ""
			d.put(id, r)
		}
	}
}
