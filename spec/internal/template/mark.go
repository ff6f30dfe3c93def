package template

import (
	"maps"
	"text/template/parse"

	"github.com/hashicorp/hcl/v2"

	"github.com/jobctl/jobctl/spec/internal/syntax"
)

// A mark is an empty piece of text put before each node of a template. text/template
// has no hook, but it hands text to the writer as it is. So the writer learns where
// execution stands, and can end a loop that prints nothing.
type mark struct {
	file   *File
	offset int
	// text says that the node is printed as it stands in the file.
	text bool
	cost int
	// depth is 1 where a template starts, and -1 where it ends.
	depth int
}

// markKey identifies the text of a mark, which has a capacity and no length.
func markKey(text []byte) *byte { return &text[:1][0] }

// at is the place that lies skip bytes after the mark.
func (m *mark) at(skip int) hcl.Range {
	at := syntax.At(m.file.Path, m.file.Source, m.offset+skip)
	at.End.Byte++
	return at
}

// printCheck names the function that sees each value before it is printed.
const printCheck = "_print"

func check(at parse.Pos) *parse.CommandNode {
	return &parse.CommandNode{NodeType: parse.NodeCommand, Pos: at, Args: []parse.Node{parse.NewIdentifier(printCheck).SetPos(at)}}
}

// A marker adds marks to the trees of one file, and checks them on the way.
type marker struct {
	program *Program
	file    *File
	nesting int
	// current is the mark that pays for the nodes being visited.
	current *mark
	problem hcl.Diagnostics
}

func (m *marker) tree(t *parse.Tree) {
	m.list(t.Root)
	start, end := m.add(&mark{offset: int(t.Root.Pos), depth: 1}), m.add(&mark{offset: int(t.Root.Pos), depth: -1})
	t.Root.Nodes = append(append([]parse.Node{start}, t.Root.Nodes...), end)
}

func (m *marker) add(k *mark) parse.Node {
	text := make([]byte, 0, 1)
	k.file, k.cost = m.file, stepCost
	m.program.marks[markKey(text)], m.current = k, k
	return &parse.TextNode{NodeType: parse.NodeText, Pos: parse.Pos(k.offset), Text: text}
}

func (m *marker) list(list *parse.ListNode) {
	if list == nil {
		return
	}
	var marked []parse.Node
	for _, node := range list.Nodes {
		marked = append(marked, m.add(&mark{offset: int(node.Position()), text: node.Type() == parse.NodeText}), node)
		m.visit(node)
	}
	if marked == nil { // the body of a loop must have a mark
		marked = append(marked, m.add(&mark{offset: int(list.Pos)}))
	}
	list.Nodes = marked
}

func (m *marker) visit(node parse.Node) {
	m.current.cost += nodeCost
	m.nesting++
	defer func() { m.nesting-- }()
	if m.nesting > maxNesting {
		m.fail(node, "the template is nested too deeply; move parts of it into a define or a variable")
		return
	}
	switch node := node.(type) {
	case *parse.ActionNode:
		m.pipe(node.Pipe)
		if len(node.Pipe.Decl) == 0 {
			node.Pipe.Cmds = append(node.Pipe.Cmds, check(node.Pos))
		}
	case *parse.IfNode:
		m.branch(&node.BranchNode)
	case *parse.RangeNode:
		m.branch(&node.BranchNode)
	case *parse.WithNode:
		m.branch(&node.BranchNode)
	case *parse.TemplateNode:
		m.pipe(node.Pipe)
	case *parse.PipeNode:
		m.pipe(node)
	case *parse.IdentifierNode:
		m.call(node)
	case *parse.ChainNode:
		m.visit(node.Node)
		m.mention(node.Field...)
	case *parse.FieldNode:
		m.mention(node.Ident...)
	case *parse.VariableNode:
		m.mention(node.Ident[1:]...)
	case *parse.StringNode:
		m.mention(node.Text)
	}
}

func (m *marker) branch(b *parse.BranchNode) {
	m.pipe(b.Pipe)
	m.list(b.List)
	m.list(b.ElseList)
}

func (m *marker) pipe(pipe *parse.PipeNode) {
	if pipe == nil {
		return
	}
	var commands []*parse.CommandNode
	for i, command := range pipe.Cmds {
		for _, arg := range command.Args {
			m.visit(arg)
		}
		commands = append(commands, command)
		// A method such as a time's Format is not metered, but its result can be.
		hasArguments := i > 0 || len(command.Args) > 1
		if hasArguments && command.Args[0].Type() != parse.NodeIdentifier {
			commands = append(commands, check(command.Pos))
		}
	}
	pipe.Cmds = commands
}

func (m *marker) call(node *parse.IdentifierNode) {
	funcs := m.program.dialect.Funcs
	switch name := node.Ident; name {
	case "and", "or", "not", "len", "index", "call", "eq", "ne", "lt", "le", "gt", "ge":
		m.current.cost += callCost // text/template's own, which make no new data
	default:
		if funcs[name] == nil {
			m.fail(node, "there is no function %q%s", name, syntax.Suggest(name, maps.Keys(funcs)))
			return
		}
		m.program.called[name] = true
	}
}

func (m *marker) mention(names ...string) {
	for _, name := range names {
		m.program.mentioned[name] = true
	}
}

// fail keeps the problem that is first in the file, since trees come in any order.
func (m *marker) fail(node parse.Node, format string, args ...any) {
	offset := int(node.Position())
	if m.problem == nil || offset < m.problem[0].Subject.Start.Byte {
		m.problem = syntax.Errorf((&mark{file: m.file, offset: offset}).at(0), format, args...)
	}
}
