package pack

import (
	"errors"

	"github.com/davecgh/go-spew/spew"

	"github.com/jobctl/jobctl/spec/internal/template"
)

// A dumper is what customSpew returns. spew's own type has methods that write to
// the terminal, so templates do not get that.
type dumper struct {
	config *spew.ConfigState
	charge func(value any) error
}

// Sdump shows values with their types.
func (d *dumper) Sdump(values ...any) (string, error) {
	if err := d.charge(values); err != nil {
		return "", err
	}
	return d.config.Sdump(values...), nil
}

const maxIndent = 8

func addSpew(funcs template.Funcs) {
	funcs["customSpew"] = func(r *template.Run) any {
		return func() *dumper { return &dumper{template.Spew(), r.ChargeValue} }
	}
	funcs["spewDump"] = func(r *template.Run) any { return (&dumper{template.Spew(), r.ChargeValue}).Sdump }
	funcs["spewPrintf"] = template.Plain(template.Spew().Sprintf)
	funcs["withIndent"] = template.Plain(func(indent string, d *dumper) (*dumper, error) {
		if len(indent) > maxIndent {
			return nil, errors.New("the indent is longer than the limit of 8 characters")
		}
		d.config.Indent = indent
		return d, nil
	})
	funcs["withMaxDepth"] = template.Plain(func(depth int, d *dumper) *dumper {
		d.config.MaxDepth = depth
		return d
	})
	funcs["withDisableCapacities"] = template.Plain(func(d *dumper) *dumper {
		d.config.DisableCapacities = true
		return d
	})
	// These are always on, or concern only types that templates do not have.
	for _, name := range []string{"withSortKeys", "withSpewKeys", "withDisablePointerAddresses", "withDisableMethods", "withDisablePointerMethods", "withContinueOnMethod"} {
		funcs[name] = template.Plain(func(d *dumper) *dumper { return d })
	}
}
