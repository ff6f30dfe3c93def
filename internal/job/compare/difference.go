package compare

import (
	"slices"
	"strconv"

	"github.com/hashicorp/nomad/api"
)

// A place is where a node lies in a job.
type place struct {
	path        string
	group, task string
	// The user's own names that lead here, which may say that a value is secret.
	names []string
	free  bool // within a map, so that the children's names are the user's
}

func (p place) child(n node, suffix string) place {
	if p.path == "" && n.name == "group" {
		p.group = n.label
	} else if !p.free && n.name == "task" && n.shape == block {
		p.task = n.label
	}
	if p.free {
		p.names = append(slices.Clip(p.names), n.name)
	}
	if p.path != "" {
		p.path += "."
	}
	p.path += n.name
	if n.label != "" {
		p.path += "[" + n.label + "]"
	}
	p.path += suffix
	p.free = p.free || n.shape == entries
	return p
}

// A difference is a Change whose values are not yet text.
type difference struct {
	place
	old, now node // unset on the side that lacks it
}

// differencesOf takes jobs in the normal form.
func differencesOf(live, desired *api.Job) []difference {
	var d differ
	// A job is shown under its namespace already.
	if live == nil && desired != nil {
		desired.Namespace = new(defaultName)
	}
	l, w := markedTree(live), markedTree(desired)
	switch {
	case live != nil && desired != nil:
		d.children(place{}, l.children, w.children)
	case live != nil:
		d.whole(place{}, l, Removed)
	case desired != nil:
		d.whole(place{}, w, Added)
	}
	return d.found
}

type differ struct{ found []difference }

func (d *differ) nodes(at place, a, b node) {
	switch {
	case compare(a, b) == 0:
	case a.shape < block && b.shape < block:
		d.found = append(d.found, difference{at, a, b})
	case a.shape == b.shape:
		d.children(at, a.children, b.children)
	default:
		d.whole(at, a, Removed)
		d.whole(at, b, Added)
	}
}

// whole lists a node that only one side has.
func (d *differ) whole(at place, n node, kind Kind) {
	before := len(d.found)
	if n.shape >= block {
		for i, suffix := range suffixes(n.children) {
			if child := n.children[i]; !child.implied && (child.shape != entries || len(child.children) > 0) {
				d.whole(at.child(child, suffix), child, kind)
			}
		}
		n.children = nil
	}
	switch {
	case n.shape == unset || len(d.found) > before:
	case kind == Added:
		d.found = append(d.found, difference{place: at, now: n})
	default:
		d.found = append(d.found, difference{place: at, old: n})
	}
}

func (d *differ) children(at place, old, now []node) {
	partners := match(old, now)
	oldSuffixes, newSuffixes := suffixes(old), suffixes(now)
	next := 0 // the first of old that is not yet known to stay or be listed
	removeUpTo := func(end int) {
		for ; next < end; next++ {
			if !slices.Contains(partners, next) {
				d.whole(at.child(old[next], oldSuffixes[next]), old[next], Removed)
			}
		}
	}
	for j, i := range partners {
		if i < 0 {
			d.whole(at.child(now[j], newSuffixes[j]), now[j], Added)
			continue
		}
		removeUpTo(i)
		next = max(next, i+1)
		d.nodes(at.child(now[j], newSuffixes[j]), old[i], now[j])
	}
	removeUpTo(len(old))
	d.order(at, old, now, partners)
}

// order notes each kind of block whose members changed places.
func (d *differ) order(at place, old, now []node, partners []int) {
	moved := map[string][]int{}
	var names []string
	for j, i := range partners {
		if i < 0 || !now[j].ordered {
			continue
		}
		if moved[now[j].name] == nil {
			names = append(names, now[j].name)
		}
		moved[now[j].name] = append(moved[now[j].name], i)
	}
	for _, name := range names {
		if after := moved[name]; !slices.IsSorted(after) {
			before := slices.Sorted(slices.Values(after))
			where := place{path: at.child(node{name: name}, " order").path, group: at.group, task: at.task}
			d.found = append(d.found, difference{where, listOf(old, before), listOf(old, after)})
		}
	}
}

func listOf(nodes []node, indexes []int) node {
	n, suffix := node{shape: list}, suffixes(nodes)
	for _, i := range indexes {
		n.children = append(n.children, node{shape: text, value: nodes[i].label + suffix[i]})
	}
	return n
}

type key struct{ name, label string }

// match gives, for each of now, the index of its counterpart in old, or -1.
// Among namesakes, those that did not change find each other first.
func match(old, now []node) []int {
	free := map[key][]int{}
	for i, n := range old {
		free[key{n.name, n.label}] = append(free[key{n.name, n.label}], i)
	}
	partners := slices.Repeat([]int{-1}, len(now))
	for _, exact := range []bool{true, false} {
		for j, n := range now {
			if partners[j] >= 0 {
				continue
			}
			k := key{n.name, n.label}
			if at := slices.IndexFunc(free[k], func(i int) bool { return !exact || compare(old[i], n) == 0 }); at >= 0 {
				partners[j] = free[k][at]
				free[k] = slices.Delete(free[k], at, at+1)
			}
		}
	}
	return partners
}

// suffixes numbers the nodes that share a name and a label.
func suffixes(nodes []node) []string {
	total, seen := map[key]int{}, map[key]int{}
	for _, n := range nodes {
		total[key{n.name, n.label}]++
	}
	out := make([]string, len(nodes))
	for i, n := range nodes {
		if k := (key{n.name, n.label}); total[k] > 1 {
			out[i] = "[" + strconv.Itoa(seen[k]) + "]"
			seen[k]++
		}
	}
	return out
}
