package document

import (
	"math"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
	"github.com/dustin/go-humanize"

	"github.com/jobctl/jobctl/internal/object"
)

// A file holds what reading its blocks has found.
type file struct {
	json   bool
	hcl2   bool
	blocks []*Block
	err    *object.Error
}

func (f *file) open(n *node) *Block {
	b := &Block{file: f, node: n}
	f.blocks = append(f.blocks, b)
	return b
}

var unescapeTemplates = strings.NewReplacer("$${", "${", "%%{", "%{")

// text returns the string that the CLI makes of a value.
func (f *file) text(n *node) string {
	switch {
	case f.hcl2:
		return unescapeTemplates.Replace(n.text)
	case n.boolean && n.text == "true":
		return "1"
	case n.boolean:
		return "0"
	}
	return n.text
}

// A Block is a file's top level, or a block in it. Its methods return the zero value for what
// is missing or wrong, and Finish returns the first error.
type Block struct {
	file  *file
	node  *node
	known []string
}

// JSON reports whether the file is JSON.
func (b *Block) JSON() bool { return b.file.json }

// AsHCL2 is for a kind that the CLI reads as HCL 2. There true is "true" and not "1", and "$${" is "${".
func (b *Block) AsHCL2() { b.file.hcl2 = !b.file.json }

// Key returns the name of the block, which for a labelled one is its label.
func (b *Block) Key() string { return b.node.key }

// Line returns the line of a setting, or else that of the block.
func (b *Block) Line(name string) int {
	if found := b.find(name); len(found) > 0 {
		return found[0].line
	}
	return b.node.line
}

// Failf records an error at a setting's line, or at the block's if there is no such setting.
func (b *Block) Failf(name, format string, args ...any) { b.failAt(b.Line(name), format, args...) }

func (b *Block) failAt(line int, format string, args ...any) {
	if b.file.err == nil {
		b.file.err = object.Errorf(line, format, args...)
	}
}

// find returns the members of that name. JSON may spell it as Nomad's API does, without underscores.
func (b *Block) find(name string) (found []*node) {
	b.known = append(b.known, name)
	for _, m := range b.node.members {
		apiSpelling := b.file.json && strings.EqualFold(m.key, strings.ReplaceAll(name, "_", ""))
		if apiSpelling || strings.EqualFold(m.key, name) {
			m.read = true
			found = append(found, m)
		}
	}
	return found
}

// Has reports whether a setting is there, and keeps Finish from warning of it.
func (b *Block) Has(name string) bool { return len(b.find(name)) > 0 }

// Ignore keeps Finish from warning of these settings.
func (b *Block) Ignore(names ...string) {
	for _, name := range names {
		b.find(name)
	}
}

func (b *Block) one(name string) *node {
	found := b.find(name)
	if len(found) == 0 {
		return nil
	}
	if len(found) > 1 {
		b.failAt(found[1].line, "%s is already set on line %d; remove one of them", name, found[0].line)
	}
	return found[0]
}

// String returns a string, number or boolean as text.
func (b *Block) String(name string) string {
	n := b.one(name)
	if n == nil {
		return ""
	}
	if n.shape != scalar {
		b.failAt(n.line, "%s must be a string", name)
	}
	return b.file.text(n)
}

// Required is String for a setting that must not be empty.
func (b *Block) Required(name string) string {
	value := b.String(name)
	if value == "" {
		b.Failf(name, "%s is missing", name)
	}
	return value
}

// OneOf is String for a setting that must have one of these values.
func (b *Block) OneOf(name string, values ...string) string {
	value := b.String(name)
	if !slices.Contains(values, value) {
		b.Failf(name, "%s must be one of %s", name, strings.Join(values, ", "))
	}
	return value
}

// Strings returns a list, which is nil only if it is not set.
func (b *Block) Strings(name string) []string {
	n := b.one(name)
	if n == nil {
		return nil
	}
	values := []string{}
	if n.shape != list || slices.ContainsFunc(n.members, func(m *node) bool { return m.shape != scalar }) {
		b.failAt(n.line, `%s must be a list of strings, such as ["a", "b"]`, name)
	}
	for _, m := range n.members {
		values = append(values, b.file.text(m))
	}
	return values
}

// Bytes returns a size such as "10GiB".
func (b *Block) Bytes(name string) int64 {
	text := b.String(name)
	if text == "" {
		return 0
	}
	size, err := humanize.ParseBytes(text)
	if err != nil || size > math.MaxInt64 {
		b.Failf(name, `%s must be a size, such as "10GiB" or "500MB"`, name)
	}
	return int64(size)
}

// nested returns the blocks among nodes, and those in lists.
func (b *Block) nested(nodes []*node) (blocks []*node) {
	for _, n := range nodes {
		inner := []*node{n}
		if n.shape == list {
			inner = n.members
		}
		for _, m := range inner {
			if m.shape != block {
				b.failAt(m.line, "%s must be a block", n.key)
			}
			blocks = append(blocks, m)
		}
	}
	return blocks
}

// Blocks returns every block of that name.
func (b *Block) Blocks(name string) (blocks []*Block) {
	for _, n := range b.nested(b.find(name)) {
		blocks = append(blocks, b.file.open(n))
	}
	return blocks
}

// Block returns the one block of any of these names, or nil.
func (b *Block) Block(names ...string) *Block {
	var blocks []*Block
	for _, name := range names {
		blocks = append(blocks, b.Blocks(name)...)
	}
	if len(blocks) == 0 {
		return nil
	}
	if len(blocks) > 1 {
		b.failAt(blocks[1].node.line, "there is already a %s block on line %d; merge the two", names[0], blocks[0].node.line)
	}
	return blocks[0]
}

// Labelled returns the blocks `name "label" { … }`. Each one's Key is its label.
func (b *Block) Labelled(name string) (blocks []*Block) {
	for _, outer := range b.nested(b.find(name)) {
		for _, n := range outer.members {
			if n.shape == scalar {
				b.failAt(outer.line, `the %s block needs a name, as in %[1]s "example" { … }`, name)
			}
		}
		for _, n := range b.nested(outer.members) {
			blocks = append(blocks, b.file.open(n))
		}
	}
	return blocks
}

// Map merges the maps or blocks of that name. It returns nil if they hold nothing.
func (b *Block) Map(name string) map[string]string {
	var values map[string]string
	for _, n := range b.nested(b.find(name)) {
		for _, m := range n.members {
			if m.shape != scalar {
				b.failAt(m.line, "the values of %s must be strings", name)
			}
			if values == nil {
				values = map[string]string{}
			}
			values[m.key] = b.file.text(m)
		}
	}
	return values
}

// Finish returns the file's first error, and a warning for each setting that nothing asked for.
func (b *Block) Finish() (warnings []*object.Error, err error) {
	if b.file.err != nil {
		return nil, b.file.err
	}
	for _, opened := range b.file.blocks {
		for _, m := range opened.node.members {
			if !m.read {
				warnings = append(warnings, object.Errorf(m.line, "unknown setting %q has no effect%s", m.key, opened.suggest(m.key)))
			}
		}
	}
	return warnings, nil
}

func (b *Block) suggest(key string) string {
	const typos = 2
	for _, name := range b.known {
		if len(key) <= len(name)+typos && levenshtein.Distance(key, name, nil) <= typos {
			return `; did you mean "` + name + `"?`
		}
	}
	return ""
}
