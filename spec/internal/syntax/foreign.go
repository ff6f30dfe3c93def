package syntax

import (
	"bytes"
	"regexp"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/jobctl/jobctl/internal/text/pattern"
)

// A dialect is a way to write jobspecs that Nomad's HCL2 parser does not read.
type dialect struct {
	sign   *regexp.Regexp
	advice string
}

var templates = sync.OnceValue(func() []dialect {
	return []dialect{
		{regexp.MustCompile(`\[\[-?\s*(template\s+"|(var|meta)\s+"|\.my\.|\.nomad_pack\.)|\[\[[^\]\n]*\b(var|meta) "[^"\n]+" \.`),
			"this is a Nomad Pack template, not a jobspec; give the pack's folder as the source in a file NAME.instance.hcl"},
		{regexp.MustCompile(`\[\[-?\s*(\.[A-Za-z_]|\$\w+\s*(:=|\]\]|\.)|(if|range|with|or|and)\s+[.($]|(if|range|with|or)\s+\w+\s+[."$(]|(end|else)\s*-?\]\]|(consulKey\w*|env|fileContents|timeNow\w*)\s+["\].])`),
			`this is a Levant template; to have it rendered, list it in jobctl.hcl, as in levant { files = ["jobs/**"] }`},
		{regexp.MustCompile(`\{%[-+]?\s*(if|for|set|from|import|include|extends|macro|block|raw|call|with|end\w+)\b`),
			"this is a Jinja template, not a jobspec; turn its values into variables, or commit the rendered file"},
	}
})

var (
	mustache = pattern.Lazy(`^[^"#]*(?:"[^"]*"[^"#]*)*\{\{-?\s*([.$]?)`)
	// A directive outside any string, which only Terraform's templatefile expands.
	terraform = pattern.Lazy(`^[^"#]*(?:"[^"]*"[^"#]*)*[$%]\{|^\s*(job|group|task)\s+"[^"]*\$\{`)
)

// TerraformAdvice says what to do with a template for Terraform's templatefile.
const TerraformAdvice = "this looks like a template for Terraform's templatefile(); declare each ${name} as a variable and write var.name, or commit the rendered file"

// hcl1 maps the parser's summaries to the HCL1 form that causes them.
var hcl1 = map[string]string{
	"Invalid argument name":                    `HCL2 takes no quoted keys in a block: write env = { "a.b" = "c" }, with an equals sign`,
	"Unexpected comma after argument":          "HCL2 takes no commas between arguments: put each on its own line",
	"Invalid single-argument block definition": "in HCL2 a one-line block holds one argument: put each on its own line",
	"Argument definition required":             "in HCL2 a one-line block cannot hold a block: put it on its own line",
	"Invalid escape sequence":                  `HCL2 knows few escapes: double the backslash`,
}

var hcl1Lines = sync.OnceValue(func() []dialect {
	return []dialect{
		{regexp.MustCompile(`^\s*[\w-]+(\.[\w-]+)+\s*=`), `HCL2 takes no dotted keys in a block: write env = { "a.b" = "c" }, with an equals sign`},
		{regexp.MustCompile(`=\s*0[xX][0-9a-fA-F]+`), "HCL2 has no hexadecimal numbers: write it in decimal"},
		{regexp.MustCompile(`^\s*[\w-]+(\s+"[^"]*")*\s*\n\s*\{`), "in HCL2 the opening brace belongs on the block's first line"},
	}
})

// Explain rewords the syntax error of a jobspec when the file is a template for
// another tool or is written in HCL1.
func Explain(src []byte, diags hcl.Diagnostics) hcl.Diagnostics {
	d := diags[0]
	if d.Subject == nil || d.Detail == "" {
		return diags // a limit or the encoding, not the syntax
	}
	at := *d.Subject
	rest := src[bytes.LastIndexByte(src[:min(at.Start.Byte, len(src))], '\n')+1:]
	line, _, _ := bytes.Cut(rest, []byte("\n"))
	if bytes.HasPrefix(line, []byte("<<<<<<< ")) {
		return Errorf(at, "the file has an unresolved merge conflict; keep one side, and remove the markers")
	}
	if spacedHeredoc().Match(line) {
		return Errorf(at, "a heredoc's marker must end its line; remove the spaces or the comment after it")
	}
	inside := insideInterpolation(src, at.Start.Byte)
	if advice := Template(src, line); advice != "" && !inside {
		return Errorf(at, "%s", advice)
	}
	if advice := hcl1Form(d.Summary, line, rest); advice != "" && !inside {
		return Errorf(at, "this is HCL1 syntax, which Nomad no longer reads; %s", advice)
	}
	// An earlier tag can make a later line look wrong.
	for _, t := range templates() {
		if t.sign.Match(src) {
			return Errorf(at, "%s; it seems that %s", d.Summary, t.advice)
		}
	}
	if inside {
		return Errorf(at, "%s; if this ${ or %%{ is meant for a shell or another program, write $${ or %%%%{", d.Summary)
	}
	return diags
}

// insideInterpolation reports whether a ${ or %{ is open at an offset.
func insideInterpolation(src []byte, offset int) bool {
	tokens, _ := hclsyntax.LexConfig(src[:min(offset, len(src))], "", hcl.InitialPos)
	open := 0
	for _, t := range tokens {
		switch t.Type {
		case hclsyntax.TokenTemplateInterp, hclsyntax.TokenTemplateControl:
			open++
		case hclsyntax.TokenTemplateSeqEnd:
			open--
		}
	}
	return open > 0
}

// Template returns advice if the faulty line belongs to a template for another
// tool. The line decides, since a sound jobspec may hold any text in its strings.
func Template(src, line []byte) string {
	if bytes.Contains(line, []byte("[[")) || bytes.Contains(line, []byte("{%")) {
		for _, t := range templates() {
			if t.sign.Match(src) {
				return t.advice
			}
		}
	}
	if m := mustache().FindSubmatch(line); m != nil {
		if len(m[1]) > 0 {
			return "this is a Go template, not a jobspec; turn its values into variables, or commit the rendered file"
		}
		return templates()[2].advice
	}
	if terraform().Match(line) {
		return TerraformAdvice
	}
	return ""
}

func hcl1Form(summary string, line, rest []byte) string {
	if advice := hcl1[summary]; advice != "" {
		return advice
	}
	for _, form := range hcl1Lines() {
		if m := form.sign.FindIndex(rest); m != nil && m[0] < len(line) {
			return form.advice
		}
	}
	if summary == "Missing key/value separator" && bytes.HasSuffix(bytes.TrimSpace(line), []byte("{")) {
		return "HCL2 takes no block inside an object: write name = { ... }, with an equals sign"
	}
	return ""
}
