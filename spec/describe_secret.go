package spec

import (
	"bytes"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/jobctl/jobctl/internal/text/redact"
	"github.com/jobctl/jobctl/spec/internal/syntax"
)

// fileSecrets says what errors must not quote of a file. It goes by the file's tokens,
// which a file that does not parse has too.
type fileSecrets struct {
	redactor *redact.Redactor
	src      []byte
	values   []secretValue
	// lines are those of the file, masked.
	lines []string
}

// A secretValue is the expression that a secret name is set to.
type secretValue struct {
	at       hcl.Range
	literals []hcl.Range
}

func findSecrets(src []byte, sensitive []string) *fileSecrets {
	f := &fileSecrets{redactor: redact.New(sensitive), src: src}
	if len(src) > syntax.MaxFileSize {
		return f
	}
	tokens, _ := hclsyntax.LexConfig(src, "", hcl.InitialPos)
	variable := ""
	for i := 1; i < len(tokens); i++ {
		switch tokens[i].Type {
		case hclsyntax.TokenOBrace:
			if i >= 4 && string(tokens[i-4].Bytes) == "variable" {
				variable = nameBefore(tokens[:i])
			}
		case hclsyntax.TokenEqual, hclsyntax.TokenColon:
			name := nameBefore(tokens[:i])
			if name == "default" {
				name = variable
			}
			if f.redactor.Secret(name) {
				value := expression(tokens[i+1:])
				f.add(name, tokens[i], value)
				i += len(value)
			}
		default:
		}
	}
	f.lines = strings.Split(f.redactor.Text(f.withoutLiterals()), "\n")
	return f
}

// nameBefore returns the name, bare or in quotes, that the tokens end in.
func nameBefore(tokens hclsyntax.Tokens) string {
	last := len(tokens) - 1
	if last > 0 && tokens[last].Type == hclsyntax.TokenCQuote {
		last--
	}
	return string(tokens[last].Bytes)
}

// expression returns the tokens up to the end of the expression that they start with.
func expression(tokens hclsyntax.Tokens) hclsyntax.Tokens {
	depth := 0
	for i, token := range tokens {
		switch token.Type {
		case hclsyntax.TokenOParen, hclsyntax.TokenOBrack, hclsyntax.TokenOBrace, hclsyntax.TokenTemplateInterp, hclsyntax.TokenTemplateControl:
			depth++
		case hclsyntax.TokenCParen, hclsyntax.TokenCBrack, hclsyntax.TokenCBrace, hclsyntax.TokenTemplateSeqEnd:
			depth--
		case hclsyntax.TokenNewline, hclsyntax.TokenQuotedNewline, hclsyntax.TokenComma, hclsyntax.TokenComment:
			if depth == 0 && i > 0 {
				return tokens[:i]
			}
		default:
		}
		if depth < 0 {
			return tokens[:i]
		}
	}
	return tokens
}

func (f *fileSecrets) add(name string, equals hclsyntax.Token, tokens hclsyntax.Tokens) {
	value := secretValue{at: equals.Range}
	for i, token := range tokens {
		value.at.End = token.Range.End
		if text := string(token.Bytes); isLiteral(tokens, i) && f.redactor.Value(name, text) != text {
			value.literals = append(value.literals, token.Range)
		}
	}
	f.values = append(f.values, value)
}

// isLiteral also holds for a bare word, which is a value that lacks a quote.
func isLiteral(tokens hclsyntax.Tokens, i int) bool {
	switch tokens[i].Type {
	case hclsyntax.TokenQuotedLit, hclsyntax.TokenStringLit, hclsyntax.TokenNumberLit:
		return true
	case hclsyntax.TokenIdent:
		attribute := i > 0 && tokens[i-1].Type == hclsyntax.TokenDot
		leads := i+1 < len(tokens) && slices.Contains([]string{".", "(", "="}, string(tokens[i+1].Bytes))
		return !attribute && !leads
	default:
		return false
	}
}

// withoutLiterals masks each line from its first secret literal to its last, or to its last
// quote: a stray one may have ended the string early.
func (f *fileSecrets) withoutLiterals() string {
	var out bytes.Buffer
	done := 0
	for _, value := range f.values {
		for _, at := range value.literals {
			if at.Start.Byte < done {
				continue
			}
			line, _, _ := bytes.Cut(f.src[at.Start.Byte:], []byte("\n"))
			length := max(min(at.End.Byte-at.Start.Byte, len(line)), bytes.LastIndexByte(line, '"'))
			out.Write(f.src[done:at.Start.Byte])
			out.WriteString(redact.Mask)
			done = at.Start.Byte + length
		}
	}
	return out.String() + string(f.src[done:])
}

// valueAt returns the secret value that a place is in, or nil.
func (f *fileSecrets) valueAt(at hcl.Range) *secretValue {
	i := slices.IndexFunc(f.values, func(v secretValue) bool { return v.at.ContainsOffset(at.Start.Byte) })
	if i < 0 {
		return nil
	}
	return &f.values[i]
}

// hideLiterals masks in a message the literals of the secret value that it is about.
func (f *fileSecrets) hideLiterals(message string, at hcl.Range) string {
	value := f.valueAt(at)
	if value == nil {
		return message
	}
	for _, literal := range value.literals {
		text := strings.TrimSpace(string(literal.SliceBytes(f.src)))
		message = strings.ReplaceAll(message, `"`+text+`"`, `"`+redact.Mask+`"`)
		if len(text) >= shortestDistinct {
			message = strings.ReplaceAll(message, text, redact.Mask)
		}
	}
	return message
}

// shortestDistinct is the length from which a value is hardly a part of a message's own words.
const shortestDistinct = 6
