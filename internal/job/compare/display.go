package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/jobctl/jobctl/internal/text/redact"
)

func (d difference) change(r *redact.Redactor) Change {
	c := Change{Path: cmp.Or(d.path, "job"), Kind: Edited}
	if d.old.shape == unset {
		c.Kind = Added
	} else if d.now.shape == unset {
		c.Kind = Removed
	}
	old, now := d.old, d.now
	if d.free || (old.shape != literal && now.shape != literal) {
		name := secretName(r, d.names)
		old, now = masked(r, name, old), masked(r, name, now)
	}
	c.Redacted = compare(old, d.old) != 0 || compare(now, d.now) != 0
	if multiline(old) || multiline(now) {
		c.Unified = unified(lines(d.old), lines(d.now), lines(old), lines(now))
	}
	if c.Unified == "" {
		quote := old.shape != now.shape && old.value == now.value // "1" and 1
		c.Old, c.New = oneLine(old, quote), oneLine(now, quote)
	}
	return c
}

func secretName(r *redact.Redactor, names []string) string {
	if i := slices.IndexFunc(names, r.Secret); i >= 0 {
		return names[i]
	}
	return ""
}

// masked returns an attribute with its secrets hidden.
func masked(r *redact.Redactor, name string, n node) node {
	switch n.shape {
	case text, literal:
		n.value = r.Value(name, n.value)
	case list:
		args := make([]string, len(n.children))
		for i, item := range n.children {
			args[i] = item.value
		}
		items := make([]node, len(args))
		for i, arg := range r.Args(args) {
			items[i] = n.children[i]
			items[i].value = arg
			items[i] = masked(r, name, items[i])
		}
		n.children = items
	case block, object:
		n.children = slices.Clone(n.children)
		for i, child := range n.children {
			n.children[i] = masked(r, secretName(r, []string{name, child.name}), child)
		}
	default:
	}
	return n
}

func multiline(n node) bool {
	return (n.shape == text && strings.Contains(n.value, "\n")) || (n.shape == list && slices.ContainsFunc(n.children, multiline))
}

func oneLine(n node, quote bool) string {
	switch n.shape {
	case unset:
		return ""
	case text:
		if quote || n.value == "" || n.value != strings.TrimSpace(n.value) {
			return strconv.Quote(n.value)
		}
		return n.value
	case literal:
		return n.value
	default:
	}
	var items []string
	for _, child := range n.children {
		if n.shape == list {
			items = append(items, oneLine(child, true))
		} else {
			items = append(items, child.name+" = "+oneLine(child, true))
		}
	}
	if n.shape == list {
		return "[" + strings.Join(items, ", ") + "]"
	}
	return "{" + strings.Join(items, ", ") + "}"
}

// lines splits a value into parts, one for each item of a list, and those into lines.
func lines(n node) [][]string {
	if n.shape == text {
		return [][]string{slices.Collect(strings.Lines(n.value))}
	}
	if n.shape != list {
		return [][]string{slices.Collect(strings.Lines(oneLine(n, false)))}
	}
	parts := make([][]string, len(n.children))
	for i, item := range n.children {
		parts[i] = []string{oneLine(item, true) + "\n"}
		if item.shape == text && multiline(item) {
			parts[i] = slices.Collect(strings.Lines(item.value + "\n"))
		}
	}
	return parts
}

// pair flattens a value and its masked twin to lists of the same length. A
// part that was masked whole has fewer lines, so its mask repeats.
func pair(value, shown [][]string) (reals, showns []string) {
	for i, part := range value {
		for j, line := range part {
			reals = append(reals, line)
			if len(shown[i]) == len(part) {
				showns = append(showns, shown[i][j])
			} else {
				showns = append(showns, redact.Mask)
			}
		}
	}
	return reals, showns
}

const contextLines = 3

// unified compares the real lines and prints the masked ones, so that a line
// whose secret changed still shows.
func unified(oldReal, newReal, oldShown, newShown [][]string) string {
	a, shownA := pair(oldReal, oldShown)
	b, shownB := pair(newReal, newShown)
	before, after := strings.Join(a, ""), strings.Join(b, "")
	diff, err := udiff.ToUnifiedDiff("", "", before, udiff.Lines(before, after), contextLines)
	if err != nil {
		return ""
	}
	noteEnd := before != "" && after != "" && strings.HasSuffix(before, "\n") != strings.HasSuffix(after, "\n")

	var out strings.Builder
	i, j := 0, 0
	for _, hunk := range diff.Hunks {
		i, j = hunk.FromLine-1, j+hunk.FromLine-1-i
		fromI, fromJ := i, j
		var body strings.Builder
		for _, line := range hunk.Lines {
			var shown string
			switch line.Kind {
			case udiff.Delete:
				shown, i = "-"+shownA[i], i+1
			case udiff.Insert:
				shown, j = "+"+shownB[j], j+1
			case udiff.Equal:
				// What makes a line secret may be on one side only, such as the line above it.
				shown = " " + shownB[j]
				if shownB[j] == b[j] {
					shown = " " + shownA[i]
				}
				i, j = i+1, j+1
			}
			body.WriteString(strings.TrimSuffix(shown, "\n") + "\n")
			if noteEnd && !strings.HasSuffix(line.Content, "\n") {
				body.WriteString("\\ No newline at end of file\n")
			}
		}
		fmt.Fprintf(&out, "@@ -%s +%s @@\n%s", lineRange(fromI, i), lineRange(fromJ, j), &body)
	}
	return out.String()
}

func lineRange(from, to int) string {
	if from == to {
		return fmt.Sprintf("%d,0", from)
	}
	return fmt.Sprintf("%d,%d", from+1, to-from)
}
