package report

import (
	"cmp"
	"io"
	"regexp"
	"strings"

	"github.com/jobctl/jobctl/diff"
)

// Changes writes a field-by-field diff.
func Changes(w io.Writer, changes []diff.Change, color bool) error {
	p := page{color: color}
	p.changes("", changes)
	return p.writeTo(w)
}

// widestField leaves values room on a narrow terminal.
const widestField = 32

// briefLines is how much of a long value a brief page shows.
const briefLines = 6

var groupAndTask = regexp.MustCompile(`^(group\[[^\]]*\](?:\.task\[[^\]]*\])?)\.(.+)$`)

// splitPath parts a path into its group and task, and the field within them.
func splitPath(path string) (block, field string) {
	if m := groupAndTask.FindStringSubmatch(path); m != nil {
		return m[1], m[2]
	}
	return "", path
}

// A section holds the changes to one group or task, with paths that start there.
type section struct {
	block   string
	changes []diff.Change
}

// sections puts the job's own fields first, and otherwise keeps the order.
func sections(changes []diff.Change) []section {
	all, index := []section{{}}, map[string]int{"": 0}
	for _, c := range changes {
		var block string
		block, c.Path = splitPath(c.Path)
		if _, ok := index[block]; !ok {
			index[block] = len(all)
			all = append(all, section{block: block})
		}
		s := &all[index[block]]
		s.changes = append(s.changes, c)
	}
	return all
}

func (p *page) changes(indent string, changes []diff.Change) {
	for _, s := range sections(changes) {
		inner := indent
		if s.block != "" {
			p.line(text(indent), span{dim, s.block})
			inner += "  "
		}
		column := 0
		for _, c := range s.changes {
			if c.Unified == "" {
				column = max(column, min(width(c.Path), widestField))
			}
		}
		for _, c := range s.changes {
			p.change(inner, c, column)
		}
	}
}

func (p *page) change(indent string, c diff.Change, column int) {
	sign, value := span{yellow, "~ "}, []span{{red, shown(c.Old)}, text(" → "), {green, shown(c.New)}}
	switch c.Kind {
	case diff.FieldAdded:
		sign, value = span{green, "+ "}, []span{{green, c.New}}
	case diff.FieldRemoved:
		sign, value = span{red, "- "}, []span{{red, c.Old}}
	}
	if c.Unified != "" || c.Old+c.New == "" {
		value = nil
	}
	if secretChanged(c) {
		value = append(value, span{dim, "  (a secret changed)"})
	}
	p.line(append([]span{text(indent), sign, text(c.Path), padding(c.Path, column), text("  ")}, value...)...)
	if c.Unified == "" {
		return
	}
	hunks := hunkLines(c.Unified)
	for i, l := range hunks {
		if p.brief && i == briefLines && len(hunks) > 2*briefLines {
			p.line(text(indent+"  "), span{dim, "│ … and " + count(len(hunks)-i, "more line") + "; --verbose shows them"})
			break
		}
		p.line(text(indent+"  "), span{dim, "│ "}, span{hunkTone(l), l})
	}
}

// hunkLines keeps carriage returns, which may be all that changed.
func hunkLines(unified string) []string {
	return strings.Split(strings.TrimRight(strings.ReplaceAll(unified, "\t", "    "), "\n"), "\n")
}

func shown(value string) string { return cmp.Or(value, `""`) }

// secretChanged reports an edit that the mask hides altogether.
func secretChanged(c diff.Change) bool {
	return c.Redacted && c.Kind == diff.FieldEdited && c.Unified == "" && c.Old == c.New
}

func hunkTone(line string) tone {
	switch {
	case strings.HasPrefix(line, "+"):
		return green
	case strings.HasPrefix(line, "-"):
		return red
	case strings.HasPrefix(line, "@@"):
		return cyan
	}
	return plain
}
