package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/hcl/ast"
	"github.com/hashicorp/hcl/hcl/parser"

	"github.com/jobctl/jobctl/internal/object"
	"github.com/jobctl/jobctl/internal/text/newline"
)

// maxBrackets bounds how deep the parsers recurse. A policy for 1,000 namespaces has half as many.
const maxBrackets = 10_000

type shape int

const (
	scalar shape = iota
	list
	block
)

// A node is one value. The members of a block have keys, and those of a list have none.
type node struct {
	key     string
	line    int
	shape   shape
	text    string
	boolean bool
	members []*node
	read    bool
}

// Parse reads a file, and returns its top level. No error quotes the file, which may hold secrets.
func Parse(data []byte) (*Block, error) {
	if !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		return nil, object.Errorf(0, "the file is not UTF-8 text; save it with the encoding UTF-8")
	}
	if err := newline.Check(data); err != nil {
		return nil, object.Errorf(0, "%v", err)
	}
	if bytes.Count(data, []byte("{"))+bytes.Count(data, []byte("[")) > maxBrackets {
		return nil, object.Errorf(0, "the file has more than the limit of %d blocks and lists; split it", maxBrackets)
	}
	f := &file{json: bytes.HasPrefix(bytes.TrimSpace(data), []byte("{"))}
	parse := parseHCL
	if f.json {
		parse = parseJSON
	}
	root, err := parse(data)
	if err != nil {
		return nil, err
	}
	return f.open(root), nil
}

func parseHCL(data []byte) (root *node, err error) {
	line := 0
	defer func() {
		// The library panics on a number or an escape that it cannot convert.
		if recover() != nil {
			err = object.Errorf(line, "invalid HCL: a number is too large, or a string has a bad escape")
		}
	}()
	parsed, err := parser.ParseDontErrorOnDuplicateKeys(data)
	if err != nil {
		return nil, syntaxError(err, data)
	}
	return fromHCL(&ast.ObjectType{List: parsed.Node.(*ast.ObjectList)}, &line), nil
}

// syntaxCauses words the library's errors, which quote the file.
var syntaxCauses = []struct{ has, says string }{
	{"literal not terminated", "a string has no closing quote"},
	{"heredoc not terminated", "a heredoc has no end"},
	{"comment not terminated", "a comment has no end"},
	{"illegal char escape", `a string has a bad escape; write a backslash as \\`},
	{"illegal char", "a character is not allowed here; the nomad CLI reads no expressions or templates in this file"},
	{"Unknown token", "a value is missing or has no quotes; the nomad CLI reads no variables or functions in this file"},
	{"closing RBRACE", "a block has no closing brace"},
	{"list", "a list lacks a comma, quotes or its closing bracket"},
}

func syntaxError(err error, data []byte) error {
	line := 0
	if at, ok := errors.AsType[*parser.PosError](err); ok {
		// What is left open is reported past the end of the file.
		line = min(at.Pos.Line, 1+bytes.Count(bytes.TrimRight(data, " \t\r\n"), []byte("\n")))
	}
	for _, cause := range syntaxCauses {
		if strings.Contains(err.Error(), cause.has) {
			return object.Errorf(line, "invalid HCL: %s", cause.says)
		}
	}
	return object.Errorf(line, "invalid HCL: expected `name = value` or a block")
}

// fromHCL converts a value, and keeps line at what it is converting.
func fromHCL(value ast.Node, line *int) *node {
	*line = 0
	n := &node{}
	switch v := value.(type) {
	case *ast.LiteralType:
		*line = v.Token.Pos.Line
		n = literal(v.Token.Value(), *line)
	case *ast.ListType:
		n.line, n.shape = v.Lbrack.Line, list
		for _, element := range v.List {
			n.members = append(n.members, fromHCL(element, line))
		}
	case *ast.ObjectType:
		n.line, n.shape = v.Lbrace.Line, block
		for _, item := range v.List.Items {
			n.members = append(n.members, fromItem(item, line))
		}
	}
	return n
}

// fromItem reads `a "b" { … }` as `a { b { … } }`.
func fromItem(item *ast.ObjectItem, line *int) *node {
	n := fromHCL(item.Val, line)
	for i, key := range slices.Backward(item.Keys) {
		*line = key.Pos().Line
		n.key, n.line = fmt.Sprint(key.Token.Value()), *line
		if i > 0 {
			n = &node{shape: block, members: []*node{n}}
		}
	}
	return n
}

func literal(value any, line int) *node {
	n := &node{line: line, text: fmt.Sprint(value)}
	_, n.boolean = value.(bool)
	if number, ok := value.(float64); ok {
		n.text = strconv.FormatFloat(number, 'f', -1, 64)
	}
	return n
}

func parseJSON(data []byte) (*node, error) {
	if bad, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(data, new(json.RawMessage))); ok {
		return nil, object.Errorf(1+bytes.Count(data[:bad.Offset], []byte("\n")), "invalid JSON; look for a missing or extra comma, quote or brace")
	}
	r := jsonReader{Decoder: json.NewDecoder(bytes.NewReader(data)), data: data, line: 1}
	r.UseNumber()
	return r.value(), nil
}

// A jsonReader reads JSON that is known to be valid, and counts its lines.
type jsonReader struct {
	*json.Decoder
	data []byte
	// line is that of the byte at offset.
	line   int
	offset int64
}

func (r *jsonReader) next() json.Token {
	token, _ := r.Token()
	r.line += bytes.Count(r.data[r.offset:r.InputOffset()], []byte("\n"))
	r.offset = r.InputOffset()
	return token
}

// value returns nil for null.
func (r *jsonReader) value() *node {
	token := r.next()
	n := &node{line: r.line}
	switch token {
	case nil:
		return nil
	case json.Delim('{'):
		n.shape = block
	case json.Delim('['):
		n.shape = list
	default:
		return literal(token, r.line)
	}
	for r.More() {
		key := ""
		if n.shape == block {
			key = r.next().(string)
		}
		if member := r.value(); member != nil {
			member.key = key
			n.members = append(n.members, member)
		}
	}
	r.next()
	return n
}
