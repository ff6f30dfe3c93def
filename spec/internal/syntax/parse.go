package syntax

import (
	"bytes"
	"fmt"
	"unicode"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/jobctl/jobctl/internal/text/newline"
)

// MaxFileSize is the size of the largest file that is parsed. It is also the most
// source that a Nomad server stores with a job by default.
const MaxFileSize = 1 << 20

// Errorf returns one error at a place in a file.
func Errorf(at hcl.Range, format string, args ...any) hcl.Diagnostics {
	return hcl.Diagnostics{{Severity: hcl.DiagError, Summary: fmt.Sprintf(format, args...), Subject: &at}}
}

// Warnf returns one warning at a place in a file.
func Warnf(at hcl.Range, format string, args ...any) hcl.Diagnostics {
	diags := Errorf(at, format, args...)
	diags[0].Severity = hcl.DiagWarning
	return diags
}

// Whole is the place of a fault that no one line of the file has.
func Whole(name string) hcl.Range { return hcl.Range{Filename: name} }

// At is the place of the byte at offset.
func At(name string, src []byte, offset int) hcl.Range {
	offset = max(0, min(offset, len(src)))
	pos := hcl.Pos{Line: 1 + bytes.Count(src[:offset], []byte("\n")), Byte: offset}
	return hcl.Range{Filename: name, Start: pos, End: pos}
}

// TrimBOM drops a leading byte order mark.
func TrimBOM(src []byte) []byte { return bytes.TrimPrefix(src, []byte("\ufeff")) }

// IsJSON reports whether src opens a JSON object, and not a template's tag.
func IsJSON(src []byte) bool {
	rest, ok := bytes.CutPrefix(bytes.TrimSpace(src), []byte("{"))
	return ok && bytes.IndexAny(rest, "{%#") != 0
}

// Parse reads HCL's native syntax. It returns only the first error, since the
// later ones mostly follow from it.
func Parse(name string, src []byte) (*hclsyntax.Body, hcl.Diagnostics) {
	if diags := checkSize(name, src); diags != nil {
		return nil, diags
	}
	if err := newline.Check(src); err != nil {
		return nil, Errorf(Whole(name), "%v", err)
	}
	if diags := checkShape(name, src, hclsyntax.LexConfig); diags != nil {
		return nil, orEncoding(name, src, diags)
	}
	file, diags := hclsyntax.ParseConfig(src, name, hcl.InitialPos)
	if diags.HasErrors() {
		return nil, orEncoding(name, src, orInvisible(src, diags[:1]))
	}
	return file.Body.(*hclsyntax.Body), nil
}

// ParseExpression reads one expression.
func ParseExpression(name string, src []byte) (hclsyntax.Expression, hcl.Diagnostics) {
	if diags := checkShape(name, src, hclsyntax.LexExpression); diags != nil {
		return nil, diags
	}
	return hclsyntax.ParseExpression(src, name, hcl.InitialPos)
}

func checkSize(name string, src []byte) hcl.Diagnostics {
	if len(src) > MaxFileSize {
		return Errorf(Whole(name), "the file is larger than the limit of %d MiB; move long text into files of its own and read them with file()", MaxFileSize>>20)
	}
	return nil
}

// orEncoding names the true cause when the file is not UTF-8.
func orEncoding(name string, src []byte, diags hcl.Diagnostics) hcl.Diagnostics {
	if !utf8.Valid(src) || bytes.IndexByte(src, 0) >= 0 {
		at := Whole(name)
		if len(diags) > 0 && diags[0].Subject != nil {
			at.Start.Line = diags[0].Subject.Start.Line
		}
		return Errorf(at, "the file is not UTF-8 text; save it with the encoding UTF-8")
	}
	return diags
}

// orInvisible names a character that no excerpt can show, as pasted from a web page.
func orInvisible(src []byte, diags hcl.Diagnostics) hcl.Diagnostics {
	if at := diags[0].Subject; at != nil && diags[0].Summary == "Invalid character" {
		if r, _ := utf8.DecodeRune(src[min(at.Start.Byte, len(src)):]); unicode.In(r, unicode.Z, unicode.Cf) {
			return Errorf(*at, "the line has the invisible character %U, such as a no-break space; delete it, or type a plain space", r)
		}
	}
	return diags
}
