// Package edit changes one value in an HCL file, and leaves every other byte as it is.
package edit

import (
	"bytes"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/jobctl/jobctl/spec/internal/eval"
	"github.com/jobctl/jobctl/spec/internal/syntax"
)

const step = "  "

// A file is parsed text. What is written into it has \n, and gets the file's line ending.
type file struct {
	bom, src []byte
	body     *hclsyntax.Body
}

func parse(name string, data []byte) (*file, hcl.Diagnostics) {
	src := syntax.TrimBOM(data)
	body, diags := syntax.Parse(name, src)
	return &file{data[:len(data)-len(src)], src, body}, diags
}

// Attribute sets a name at the top level of a variable file, which may be empty.
func Attribute(filename string, data []byte, name string, value cty.Value) ([]byte, hcl.Diagnostics) {
	if syntax.IsJSON(syntax.TrimBOM(data)) {
		return jsonProperty(filename, data, name, value)
	}
	f, diags := parse(filename, data)
	if diags != nil {
		return nil, diags
	}
	if a := f.body.Attributes[name]; a != nil {
		return f.replace(a.Expr, value), nil
	}
	for _, a := range f.body.Attributes {
		if len(bytes.TrimSpace(f.src[a.SrcRange.End.Byte:])) == 0 {
			name = f.alignedWith(name, a.SrcRange.Start.Byte, a.Expr.Range().Start.Byte)
			break
		}
	}
	return f.addLines(name + " = " + Text(value)), nil
}

// InstanceVar sets a name in an instance's vars: those of a target block, or without
// a target those of the top level. It adds what is missing.
func InstanceVar(filename string, data []byte, target, name string, value cty.Value) ([]byte, hcl.Diagnostics) {
	f, diags := parse(filename, data)
	if diags != nil {
		return nil, diags
	}
	vars := "vars = {\n" + indented(step+keyText(name)+" = "+Text(value), step) + "\n}"
	body := f.body
	i := slices.IndexFunc(body.Blocks, func(b *hclsyntax.Block) bool { return slices.Equal(b.Labels, []string{target}) })
	switch {
	case target != "" && i < 0:
		return f.addLines("\ntarget " + Text(cty.StringVal(target)) + " {\n" + indented(step+vars, step) + "\n}"), nil
	case target != "" && body.Blocks[i].Body.Attributes["vars"] == nil:
		return f.addToBlock(body.Blocks[i], vars), nil
	case target != "":
		body = body.Blocks[i].Body
	case body.Attributes["vars"] == nil:
		return f.addAfter(body.Attributes["source"], "\n"+vars), nil
	}
	object, ok := body.Attributes["vars"].Expr.(*hclsyntax.ObjectConsExpr)
	if !ok {
		return nil, syntax.Errorf(body.Attributes["vars"].Range(), "set edits vars only where it is written out; write it as { name = value }")
	}
	return f.setItem(object, name, value), nil
}

// Text writes a value as HCL, in which ${ and quotes stay text.
func Text(value cty.Value) string { return string(hclwrite.TokensForValue(value).Bytes()) }

// keyText quotes a name such as db.image, which would be a reference in an object.
func keyText(name string) string {
	if hclsyntax.ValidIdentifier(name) {
		return name
	}
	return Text(cty.StringVal(name))
}

func indented(text, indent string) string { return strings.ReplaceAll(text, "\n", "\n"+indent) }

func (f *file) splice(from, to int, text string) []byte {
	if bytes.Contains(f.src, []byte("\r\n")) {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return slices.Concat(f.bom, f.src[:from], []byte(text), f.src[to:])
}

func (f *file) lineStart(offset int) int { return bytes.LastIndexByte(f.src[:offset], '\n') + 1 }

// indentAt returns the indentation of the line that holds an offset.
func (f *file) indentAt(offset int) string {
	line := string(f.src[f.lineStart(offset):offset])
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// startsLine reports whether only indentation comes before an offset.
func (f *file) startsLine(offset int) bool {
	return f.lineStart(offset)+len(f.indentAt(offset)) == offset
}

// alignedWith pads a name to the equals sign of the line above, given by the offsets of its key and value.
func (f *file) alignedWith(name string, key, value int) string {
	return name + strings.Repeat(" ", max(0, value-key-len(" = ")-len(name)))
}

func (f *file) replace(old hclsyntax.Expression, value cty.Value) []byte {
	at := old.Range()
	// The range of a heredoc ends between the CR and the LF after it.
	end := len(bytes.TrimRight(f.src[:at.End.Byte], "\r\n"))
	return f.splice(at.Start.Byte, end, indented(Text(value), f.indentAt(at.Start.Byte)))
}

func (f *file) addLines(text string) []byte {
	if len(f.src) > 0 && !bytes.HasSuffix(f.src, []byte("\n")) {
		text = "\n" + text
	}
	return f.splice(len(f.src), len(f.src), text+"\n")
}

// addAfter puts text after the top level's attributes, and so before its blocks and their comments.
func (f *file) addAfter(last *hclsyntax.Attribute, text string) []byte {
	if last == nil || len(f.body.Blocks) == 0 {
		return f.addLines(text)
	}
	end := 0
	for _, a := range f.body.Attributes {
		end = max(end, a.SrcRange.End.Byte)
	}
	rest, _, more := bytes.Cut(f.src[end:], []byte("\n"))
	if !more || bytes.Contains(rest, []byte("/*")) {
		return f.addLines(text)
	}
	end += len(rest) + 1
	return f.splice(end, end, text+"\n")
}

func (f *file) addToBlock(b *hclsyntax.Block, text string) []byte {
	outer := f.indentAt(b.TypeRange.Start.Byte)
	inner := outer + step
	open, end := b.OpenBraceRange.End.Byte, b.CloseBraceRange.Start.Byte
	if f.startsLine(end) {
		return f.splice(f.lineStart(end), f.lineStart(end), indented(inner+text, inner)+"\n")
	}
	// A block on one line cannot hold a second setting.
	if held := strings.TrimSpace(strings.ReplaceAll(string(f.src[open:end]), "\r\n", "\n")); held != "" {
		text = held + "\n" + text
	}
	return f.splice(open, end, indented("\n"+text, inner)+"\n"+outer)
}

func (f *file) setItem(object *hclsyntax.ObjectConsExpr, name string, value cty.Value) []byte {
	for _, item := range slices.Backward(object.Items) {
		if key, diags := eval.Constant(item.KeyExpr); diags == nil && key.RawEquals(cty.StringVal(name)) {
			return f.replace(item.ValueExpr, value)
		}
	}
	open, end := object.OpenRange.End.Byte, object.SrcRange.End.Byte-1
	name = keyText(name)
	text := name + " = " + Text(value)
	if len(object.Items) == 0 && !f.startsLine(end) {
		return f.splice(open, open, " "+indented(text, f.indentAt(open))+" ")
	}
	if !f.startsLine(end) {
		after := object.Items[len(object.Items)-1].ValueExpr.Range().End.Byte
		return f.splice(after, after, ", "+indented(text, f.indentAt(open)))
	}
	indent := f.indentAt(end) + step
	if n := len(object.Items); n > 0 && f.startsLine(object.Items[n-1].KeyExpr.Range().Start.Byte) {
		indent = f.indentAt(object.Items[n-1].KeyExpr.Range().Start.Byte)
		text = f.alignedWith(name, object.Items[n-1].KeyExpr.Range().Start.Byte, object.Items[n-1].ValueExpr.Range().Start.Byte) + " = " + Text(value)
	}
	return f.splice(f.lineStart(end), f.lineStart(end), indented(indent+text, indent)+"\n")
}
