package syntax

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

const (
	// MaxDepth is how deep blocks, brackets and operators may nest.
	MaxDepth = 200
	// maxPieces bounds the lines of one string, which the parser joins in
	// quadratic time.
	maxPieces = 20000
	// maxTokens bounds the parser's memory, which is some 400 bytes a token.
	maxTokens = 200000
)

// TooDeep is the error for input that nests deeper than MaxDepth.
func TooDeep(at hcl.Range) hcl.Diagnostics {
	return Errorf(at, "nested deeper than the limit of %d levels; flatten it, or move parts into locals", MaxDepth)
}

type lexer func(src []byte, name string, start hcl.Pos) (hclsyntax.Tokens, hcl.Diagnostics)

// checkShape refuses input that would exhaust the parser, which recurses without
// a limit. Most files are too small for that, and are spared a second scan.
func checkShape(name string, src []byte, lex lexer) hcl.Diagnostics {
	if harmless(src) {
		return nil
	}
	// The scanner cannot be stopped, so it gets ever more of the file.
	for end := maxTokens; ; end += maxTokens {
		tokens, _ := lex(src[:min(end, len(src))], name, hcl.InitialPos) // the parser reports these errors
		if diags := checkTokens(tokens); diags != nil || end >= len(src) {
			return diags
		}
	}
}

func checkTokens(tokens hclsyntax.Tokens) hcl.Diagnostics {
	var n nesting
	pieces := 0
	for i, t := range tokens {
		if i == maxTokens {
			return Errorf(t.Range, "the file has more than the limit of %d words and signs; make it smaller", maxTokens)
		}
		if pieces++; t.Type != hclsyntax.TokenStringLit && t.Type != hclsyntax.TokenQuotedLit {
			pieces = 0
		}
		if pieces > maxPieces {
			return Errorf(t.Range, "this string has more than the limit of %d lines; move it into a file of its own and read it with file()", maxPieces)
		}
		if t.Type == hclsyntax.TokenIdent && len(n.open) > 0 && n.open[len(n.open)-1].kind == hclsyntax.TokenTemplateControl {
			n.directive(string(t.Bytes))
		}
		if n.step(t.Type); n.depth+n.directives > MaxDepth {
			return TooDeep(t.Range)
		}
	}
	return nil
}

func harmless(src []byte) bool {
	if len(src) > 32<<10 {
		return false
	}
	openers := 0
	for _, c := range src {
		switch c {
		case '(', '[', '{', '!', '-', '?', '*':
			openers++
		}
	}
	return openers < 1000
}

// nesting follows how deep the parser recurses: a level for each open bracket,
// each operator of an unfinished expression and each open template directive.
type nesting struct {
	open              []bracket
	floor             int // the depth just inside the innermost bracket
	depth, directives int
}

type bracket struct {
	kind         hclsyntax.TokenType
	floor, depth int // as they were outside it
}

func (n *nesting) step(t hclsyntax.TokenType) {
	switch t {
	case hclsyntax.TokenOBrace, hclsyntax.TokenOBrack, hclsyntax.TokenOParen,
		hclsyntax.TokenTemplateInterp, hclsyntax.TokenTemplateControl:
		n.open = append(n.open, bracket{t, n.floor, n.depth})
		n.depth++
		n.floor = n.depth
	case hclsyntax.TokenCBrace, hclsyntax.TokenCBrack, hclsyntax.TokenCParen, hclsyntax.TokenTemplateSeqEnd:
		if last := len(n.open) - 1; last >= 0 {
			b := n.open[last]
			n.open, n.floor, n.depth = n.open[:last], b.floor, b.depth
			if b.kind == hclsyntax.TokenOBrack {
				n.depth++ // a chain of indexes or splats nests too
			}
		}
	case hclsyntax.TokenComma:
		n.depth = n.floor
	case hclsyntax.TokenNewline, hclsyntax.TokenComment:
		if len(n.open) == 0 || n.open[len(n.open)-1].kind == hclsyntax.TokenOBrace {
			n.depth = n.floor
		}
	case hclsyntax.TokenBang, hclsyntax.TokenMinus, hclsyntax.TokenPlus, hclsyntax.TokenStar,
		hclsyntax.TokenSlash, hclsyntax.TokenPercent, hclsyntax.TokenQuestion, hclsyntax.TokenAnd, hclsyntax.TokenOr,
		hclsyntax.TokenEqualOp, hclsyntax.TokenNotEqual, hclsyntax.TokenLessThan, hclsyntax.TokenLessThanEq,
		hclsyntax.TokenGreaterThan, hclsyntax.TokenGreaterThanEq:
		n.depth++
	}
}

func (n *nesting) directive(keyword string) {
	switch keyword {
	case "if", "for":
		n.directives++
	case "endif", "endfor":
		n.directives = max(0, n.directives-1)
	}
}
