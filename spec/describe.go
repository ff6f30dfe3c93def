package spec

import (
	"bytes"
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/jobctl/jobctl/internal/text/printable"
	"github.com/jobctl/jobctl/spec/internal/jobspec"
)

const (
	maxErrors   = 10 // for one file
	maxMessage  = 600
	excerptSide = 80 // bytes on each side of the marker
)

// A describer turns the diagnostics of one file into Errors.
type describer struct {
	// file is the only one that is quoted: a variable file may be all secrets.
	file      string
	src       []byte
	job       string
	values    []jobspec.Values
	sensitive []string
	secrets   *fileSecrets // of src
}

// withSecrets looks for them once, however many errors there are.
func (d describer) withSecrets() describer {
	if d.secrets == nil {
		d.secrets = findSecrets(d.src, d.sensitive)
	}
	return d
}

func (d describer) all(diags hcl.Diagnostics) (errs, warnings []*Error) {
	for _, diag := range diags {
		d = d.withSecrets()
		if diag.Severity == hcl.DiagError {
			errs = append(errs, d.one(diag))
		} else {
			warnings = append(warnings, d.one(diag))
		}
	}
	return tidy(errs), tidy(warnings)
}

// first returns the earliest error, or nil.
func (d describer) first(diags hcl.Diagnostics) error {
	if errs, _ := d.all(diags); len(errs) > 0 {
		return errs[0]
	}
	return nil
}

func tidy(errs []*Error) []*Error {
	sortErrors(errs)
	errs = slices.CompactFunc(errs, func(a, b *Error) bool { return *a == *b })
	return errs[:min(len(errs), maxErrors)]
}

func sortErrors(errs []*Error) {
	slices.SortStableFunc(errs, func(a, b *Error) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Message, b.Message))
	})
}

func (d describer) one(diag *hcl.Diagnostic) *Error {
	e := &Error{File: d.file, Job: d.job, Message: d.message(diag)}
	if len(e.Message) > maxMessage {
		e.Message = strings.ToValidUTF8(e.Message[:maxMessage], "") + "..."
	}
	if at := diag.Subject; at != nil && at.Filename != "" {
		e.File, e.Line = at.Filename, at.Start.Line
		if at.Filename == d.file && at.Start.Line > 0 && at.End.Byte > 0 {
			e.Excerpt = d.excerpt(*at)
		}
	}
	return e
}

func (d describer) message(diag *hcl.Diagnostic) string {
	d = d.withSecrets()
	inSource := d.src != nil && diag.Subject != nil && diag.Subject.Filename == d.file
	hide := func(text string) string {
		text = d.hide(text)
		if inSource {
			text = d.secrets.hideLiterals(text, *diag.Subject)
		}
		return oneLine(text)
	}
	if call, ok := hcl.DiagnosticExtra[hclsyntax.FunctionCallDiagExtra](diag); ok && call.FunctionCallError() != nil {
		name, cause := call.CalledFunctionName(), call.FunctionCallError().Error()
		switch {
		case errors.As(call.FunctionCallError(), new(function.PanicError)):
			cause = "it cannot work with these arguments"
		case strings.HasPrefix(name, "file"): // its argument is a path
			cause = oneLine(d.hide(cause))
		default:
			cause = hide(cause)
		}
		return name + "(): " + cause
	}
	if diag.Detail == "" {
		return diag.Summary
	}
	return diag.Summary + ": " + hide(diag.Detail)
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// hide puts ${var.name} in the place of each given value that a library has quoted.
func (d describer) hide(text string) string {
	type secret struct{ name, value string }
	var secrets []secret
	for _, values := range d.values {
		for name, given := range values.ByName {
			for _, value := range texts(given) {
				quoted := strconv.Quote(value)
				secrets = append(secrets, secret{name, value}, secret{name, quoted[1 : len(quoted)-1]})
			}
		}
	}
	slices.SortFunc(secrets, func(a, b secret) int {
		return cmp.Or(cmp.Compare(len(b.value), len(a.value)), cmp.Compare(a.name, b.name))
	})
	for _, s := range secrets {
		if len(s.value) < 3 || !strings.Contains(text, s.value) {
			continue
		}
		// A short value may also be a part of one of the message's own words.
		if word, err := regexp.Compile(`(^|[^A-Za-z])` + regexp.QuoteMeta(s.value) + `($|[^A-Za-z])`); err == nil && len(s.value) < shortestDistinct {
			text = word.ReplaceAllString(text, "${1}$${var."+s.name+"}${2}")
		} else {
			text = strings.ReplaceAll(text, s.value, "${var."+s.name+"}")
		}
	}
	return text
}

func texts(given jobspec.Value) (found []string) {
	if given.Value == cty.NilVal {
		// Text may be a list or map in HCL, whose strings are quoted one by one.
		return append(strings.Split(given.Text, `"`), given.Text)
	}
	for _, v := range cty.DeepValues(given.Value) {
		if v.Type() == cty.String && !v.IsNull() {
			found = append(found, v.AsString())
		}
	}
	return found
}

// excerpt returns the line at a place, and a marker under the place.
func (d describer) excerpt(at hcl.Range) string {
	start := min(at.Start.Byte, len(d.src))
	from := bytes.LastIndexByte(d.src[:start], '\n') + 1
	raw, _, _ := bytes.Cut(d.src[from:], []byte("\n"))
	line := strings.TrimRight(string(raw), "\r")
	if strings.TrimSpace(line) == "" {
		return ""
	}
	lines, number := d.withSecrets().secrets.lines, bytes.Count(d.src[:from], []byte("\n"))
	if number >= len(lines) {
		return ""
	}
	if masked := strings.TrimRight(lines[number], "\r"); masked != line {
		return shown(masked[:min(len(masked), 2*excerptSide)]) // the place is no longer known
	}
	start = min(start-from, len(line))
	end := max(start, min(at.End.Byte-from, len(line), start+excerptSide))
	before, marked := shown(line[max(0, start-excerptSide):start]), shown(line[start:end])
	marker := strings.Repeat(" ", utf8.RuneCountInString(before)) + strings.Repeat("^", max(1, utf8.RuneCountInString(marked)))
	return before + marked + shown(line[end:min(len(line), end+excerptSide)]) + "\n" + marker
}

func shown(text string) string {
	return printable.Line(strings.ReplaceAll(strings.ToValidUTF8(text, ""), "\t", "  "))
}
