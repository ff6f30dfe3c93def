package compare

import (
	"reflect"
	"slices"
	"strings"
)

// freeEntries reads a map such as env or a driver's config. A list of objects
// becomes repeated blocks, which is how a jobspec gives one.
func freeEntries(m reflect.Value) []node {
	if m.Len() == 0 {
		return nil
	}
	nodes := make([]node, 0, m.Len())
	for _, key := range sortedKeys(m) {
		n := freeValue(m.MapIndex(key))
		if len(n.children) == 0 || n.shape != list || slices.ContainsFunc(n.children, func(item node) bool { return item.shape != object }) {
			n.name = key.String()
			nodes = append(nodes, n)
			continue
		}
		for _, item := range n.children {
			item.name, item.shape, item.ordered = key.String(), block, true
			nodes = append(nodes, item)
		}
	}
	return nodes
}

func freeValue(v reflect.Value) node {
	if v.Kind() == reflect.Interface {
		// A server reads these numbers as JSON does, and so rounds the largest.
		if v = v.Elem(); v.CanInt() {
			v = reflect.ValueOf(float64(v.Int()))
		}
	}
	switch v.Kind() {
	case reflect.Map:
		return node{shape: object, children: freeEntries(v)}
	case reflect.Slice:
		n := node{shape: list, children: make([]node, v.Len())}
		for i := range n.children {
			n.children[i] = freeValue(v.Index(i))
		}
		return n
	default:
		return scalar(v)
	}
}

func sortedKeys(m reflect.Value) []reflect.Value {
	keys := m.MapKeys()
	slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
	return keys
}
