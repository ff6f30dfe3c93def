package validate

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Line returns the line of a jobspec at which the place's block starts. For a block that is
// generated, implied or not told apart by a label, it is that of the nearest one around it.
// It is 0 for JSON.
func (p Place) Line(source string) (line int) {
	file, _ := hclsyntax.ParseConfig([]byte(source), "", hcl.InitialPos)
	body := file.Body.(*hclsyntax.Body)
	for _, want := range slices.Concat(Place{{Type: "job"}}, p) {
		matches := slices.DeleteFunc(slices.Clone(body.Blocks), func(b *hclsyntax.Block) bool { return !want.mayBe(b) })
		if len(matches) != 1 {
			break
		}
		line, body = matches[0].TypeRange.Start.Line, matches[0].Body
	}
	return line
}

func (b Block) mayBe(written *hclsyntax.Block) bool {
	if b.Name == "" || len(written.Labels) == 0 {
		return written.Type == b.Type
	}
	return written.Type == b.Type && written.Labels[0] == b.Name
}
