package compare

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/text/words"
)

// A shape is what a node holds.
type shape uint8

const (
	unset   shape = iota // an attribute with no value, or an empty one
	text                 // a string
	literal              // a number, a bool, a duration or null
	list                 // its items are the children
	block                // its attributes and blocks are the children
	entries              // a map of names that the user chose, such as env
	object               // within a free-form block, an object that is not wrapped in a list
)

// A node is one attribute or block of a job, as a jobspec would have it.
type node struct {
	name, label string
	value       string
	children    []node
	shape       shape
	ordered     bool // among the siblings of its name
	implied     bool // a jobspec need not spell it out
}

// compare orders nodes by content, and gives 0 only for those that mean the same.
func compare(a, b node) int {
	if c := cmp.Or(strings.Compare(a.name, b.name), strings.Compare(a.label, b.label),
		cmp.Compare(a.shape, b.shape), strings.Compare(a.value, b.value)); c != 0 {
		return c
	}
	return slices.CompareFunc(a.children, b.children, compare)
}

// tree reads a job, or one of its blocks, in the normal form.
func tree[T any](v *T) node { return treeOf(reflect.ValueOf(v), reflect.ValueOf(v)) }

// markedTree is tree, with the defaults marked as implied.
func markedTree(j *api.Job) node {
	if j == nil {
		return node{shape: block}
	}
	return treeOf(reflect.ValueOf(j), reflect.ValueOf(withoutDefaults(j)))
}

func same[T any](a, b *T) bool { return compare(tree(a), tree(b)) == 0 }

func empty[T any](v *T) bool { return same(v, new(T)) }

func dropIfEmpty[T any](p **T) {
	if *p != nil && empty(*p) {
		*p = nil
	}
}

// treeOf reads a block. written is the same block without its defaults, if any of it is left.
func treeOf(v, written reflect.Value) node {
	v, written = reflect.Indirect(v), reflect.Indirect(written)
	t := schema()[v.Type()]
	n := node{shape: block, implied: !written.IsValid(), children: make([]node, 0, len(t.fields))}
	if n.implied {
		written = reflect.Zero(v.Type())
	}
	if t.label >= 0 {
		n.label = scalar(reflect.Indirect(v.Field(t.label))).value
	}
	for _, f := range t.fields {
		first := len(n.children)
		n.children = appendField(n.children, f, v.Field(f.index), written.Field(f.index))
		added := n.children[first:]
		for i := range added {
			added[i].name, added[i].ordered = f.name, f.ordered
		}
		if !f.ordered {
			slices.SortFunc(added, compare)
		}
	}
	return n
}

func appendField(nodes []node, f field, v, written reflect.Value) []node {
	isBlock := innermost(v.Type()).Kind() == reflect.Struct
	switch {
	case v.Kind() == reflect.Map && isBlock:
		for _, key := range sortedKeys(v) {
			n := treeOf(v.MapIndex(key), written.MapIndex(key))
			n.label = key.String()
			nodes = append(nodes, n)
		}
	case v.Kind() == reflect.Map:
		nodes = append(nodes, node{shape: entries, children: freeEntries(v)})
	case v.Kind() == reflect.Slice && isBlock:
		for i := range v.Len() {
			var counterpart reflect.Value
			if i < written.Len() {
				counterpart = written.Index(i)
			}
			nodes = append(nodes, treeOf(v.Index(i), counterpart))
		}
	case !isBlock:
		n := attributeOf(f, v)
		n.implied = written.IsZero()
		nodes = append(nodes, n)
	case !v.IsNil():
		nodes = append(nodes, treeOf(v, written))
	}
	return nodes
}

func attributeOf(f field, v reflect.Value) node {
	switch {
	case null(v) && f.strict, v.Kind() == reflect.Slice && v.Len() == 0:
		return node{}
	case null(v):
		v = reflect.Zero(v.Type().Elem())
	case v.Type() == reflect.TypeFor[[]byte]():
		return node{shape: literal, value: fmt.Sprintf("%d bytes, sha256 %x", v.Len(), sha256.Sum256(v.Bytes()))}
	}
	n := freeValue(reflect.Indirect(v))
	if n.shape == text && n.value == "" {
		return node{}
	}
	return n
}

func scalar(v reflect.Value) node {
	switch {
	case !v.IsValid():
		return node{shape: literal, value: "null"}
	case v.Type() == reflect.TypeFor[time.Duration]():
		return node{shape: literal, value: words.Duration(time.Duration(v.Int()))}
	case v.Kind() == reflect.String:
		return node{shape: text, value: v.String()}
	case v.Kind() == reflect.Bool:
		return node{shape: literal, value: strconv.FormatBool(v.Bool())}
	case v.CanInt():
		return node{shape: literal, value: strconv.FormatInt(v.Int(), 10)}
	case v.CanUint():
		return node{shape: literal, value: strconv.FormatUint(v.Uint(), 10)}
	case v.CanFloat():
		return node{shape: literal, value: strconv.FormatFloat(v.Float(), 'f', -1, 64)}
	}
	encoded, _ := json.Marshal(v.Interface()) // it came from JSON or HCL
	return node{shape: literal, value: string(encoded)}
}
