package template

import (
	"bytes"
	"sort"

	"github.com/hashicorp/hcl/v2"
)

const noValue = "<no value>"

// A text is what a template has printed, and where each piece came from.
type text struct {
	run     *Run
	program *Program
	printed []byte
	pieces  []piece
}

type piece struct {
	start int
	from  *mark
}

// Write takes output, or a mark.
func (t *text) Write(p []byte) (int, error) {
	r := t.run
	if len(p) == 0 {
		if cap(p) > 0 && t.program.marks[markKey(p)] != nil {
			return 0, r.reach(t.program.marks[markKey(p)])
		}
		return 0, nil
	}
	if len(t.printed)+len(p) > maxValue {
		return 0, errTooLarge
	}
	t.pieces = append(t.pieces, piece{len(t.printed), r.current})
	t.printed = append(t.printed, p...)
	return len(p), r.charge(len(p))
}

func (t *text) bytes() []byte {
	if t.program.dialect.DropNoValue {
		return bytes.ReplaceAll(t.printed, []byte(noValue), nil)
	}
	return t.printed
}

// origin returns the place in a template that printed a byte of t.bytes().
func (t *text) origin(offset int) hcl.Range {
	for from := 0; t.program.dialect.DropNoValue; {
		i := bytes.Index(t.printed[from:], []byte(noValue))
		if i < 0 || from+i > offset {
			break
		}
		from += i + len(noValue)
		offset += len(noValue)
	}
	offset = min(offset, len(t.printed)-1)
	p := t.pieces[sort.Search(len(t.pieces), func(i int) bool { return t.pieces[i].start > offset })-1]
	if p.from.text {
		return p.from.at(offset - p.start)
	}
	return p.from.at(0)
}
