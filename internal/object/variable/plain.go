package variable

import (
	"bytes"
	"encoding/json"
	"errors"
	"strconv"

	"github.com/hashicorp/hcl/hcl/ast"
	"github.com/hashicorp/hcl/hcl/parser"
	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/object"
)

// A parser's own message quotes the text around a fault, so only its line is passed on.
const notQuoted = " (the text is not shown, since it may be a secret)"

func readJSON(data []byte) (declaration, error) {
	var file struct {
		api.Variable
		Sops json.RawMessage
	}
	err := json.Unmarshal(data, &file)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return declaration{}, object.Errorf(lineAt(data, syntax.Offset), "this is not valid JSON; check the quotes, commas and braces"+notQuoted)
	}
	if file.Sops != nil {
		return declaration{}, object.Errorf(0, "this file is encrypted with sops; name it *.sops.json")
	}
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return declaration{}, object.Errorf(lineAt(data, mistyped.Offset), "a value has the wrong type; the file is one object, in which Path, Namespace and each of Items are strings in quotes")
	}
	if err != nil {
		return declaration{}, object.Errorf(0, "this is not a Variable in JSON"+notQuoted)
	}
	return declaration{path: file.Path, namespace: file.Namespace, items: file.Items}, nil
}

func lineAt(data []byte, offset int64) int {
	return 1 + bytes.Count(data[:min(int(offset), len(data))], []byte("\n"))
}

// readHCL reads HCL 1, as `nomad var put` does: ${…} is text, and names may be in quotes.
func readHCL(data []byte) (d declaration, err error) {
	defer func() {
		// HCL 1 panics, with the text, on a number or an escape that it cannot read.
		if recover() != nil {
			err = object.Errorf(0, "a value cannot be read; put numbers in quotes, and check the backslashes"+notQuoted)
		}
	}()
	file, err := parser.ParseDontErrorOnDuplicateKeys(data)
	if err != nil {
		line := 0
		if at, ok := errors.AsType[*parser.PosError](err); ok {
			line = at.Pos.Line
		}
		return d, object.Errorf(line, "this is not valid HCL; check the quotes, the braces, spaces after a <<MARKER, and that lines end in LF or CRLF"+notQuoted)
	}
	d.items = map[string]string{}
	for _, entry := range file.Node.(*ast.ObjectList).Items {
		if err := d.readEntry(entry); err != nil {
			return d, err
		}
	}
	return d, nil
}

func (d *declaration) readEntry(entry *ast.ObjectItem) (err error) {
	line := entry.Pos().Line
	switch nameOf(entry) {
	case "path":
		d.pathLine = line
		d.path, err = d.text(entry)
	case "namespace":
		d.namespaceLine = line
		d.namespace, err = d.text(entry)
	case "items":
		err = d.readItems(entry)
	case "create_index", "modify_index", "create_time", "modify_time":
		// `nomad var get -out hcl` writes these.
	default:
		err = object.Errorf(line, "a Variable has only path, namespace and items; move this line into the items block"+notQuoted)
	}
	return err
}

func (d *declaration) readItems(entry *ast.ObjectItem) error {
	block, ok := entry.Val.(*ast.ObjectType)
	if !ok || len(entry.Keys) > 1 {
		return object.Errorf(entry.Pos().Line, `items is a block without a label: items { name = "value" }`)
	}
	for _, item := range block.List.Items {
		name := nameOf(item)
		if _, twice := d.items[name]; twice {
			d.warn(item.Pos().Line, "the item %q is set twice, and the last value counts", name)
		}
		value, err := d.text(item)
		if err != nil {
			return err
		}
		d.items[name] = value
	}
	return nil
}

func nameOf(entry *ast.ObjectItem) string { return entry.Keys[0].Token.Value().(string) }

// text spells a value as `nomad var put` stores it, and warns if the file spells it otherwise.
func (d *declaration) text(entry *ast.ObjectItem) (string, error) {
	literal, ok := entry.Val.(*ast.LiteralType)
	if !ok {
		return "", object.Errorf(entry.Pos().Line, "%q is a list or a block, and a Variable holds only text; put it in quotes", nameOf(entry))
	}
	var text string
	switch value := literal.Token.Value().(type) {
	case string:
		return value, nil
	case int64:
		text = strconv.FormatInt(value, 10)
	case float64:
		text = strconv.FormatFloat(value, 'f', -1, 64)
	case bool:
		text = map[bool]string{true: "1", false: "0"}[value]
	}
	if text != literal.Token.Text {
		d.warn(entry.Pos().Line, "%q has no quotes, so Nomad stores it in another spelling; put it in quotes", nameOf(entry))
	}
	return text, nil
}

func (d *declaration) warn(line int, format string, args ...any) {
	d.warnings = append(d.warnings, object.Errorf(line, format, args...))
}
