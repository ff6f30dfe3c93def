package template

import (
	"fmt"
	"iter"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/jobctl/jobctl/spec/internal/syntax"
)

// doubt marks a warning of a mistake that may have left out or renamed a job.
type doubt struct{}

// Doubtf returns a warning that keeps the jobs of its instance from being pruned.
func Doubtf(at hcl.Range, format string, args ...any) hcl.Diagnostics {
	diags := syntax.Warnf(at, format+" (until then, no job of this instance is pruned)", args...)
	diags[0].Extra = doubt{}
	return diags
}

// InDoubt reports whether any of the diagnostics is from Doubtf.
func InDoubt(diags hcl.Diagnostics) bool {
	return slices.ContainsFunc(diags, func(d *hcl.Diagnostic) bool { return d.Extra == doubt{} })
}

// An unsetRead is a place where a template asked for a value that nothing can give, and got "".
type unsetRead struct {
	mark *mark
	// what names the value, and advice says how to give it.
	what, advice string
	misspelt     bool
}

// Undeclared notes that the template read a variable which is not among the declared ones.
func (r *Run) Undeclared(name string, declared iter.Seq[string]) {
	read := unsetRead{what: fmt.Sprintf("the undeclared variable %q", name), advice: "; declare it in variables.hcl"}
	if r.noted(read) {
		return
	}
	if hint := syntax.Suggest(name, declared); hint != "" {
		read.advice, read.misspelt = hint+" Correct the name, or declare it in variables.hcl", true
	}
	r.note(read)
}

// noted also reports true once there are enough to tell.
func (r *Run) noted(read unsetRead) bool {
	return len(r.unset) >= maxUnsetReads || slices.ContainsFunc(r.unset, func(u unsetRead) bool { return u.what == read.what })
}

const maxUnsetReads = 100

func (r *Run) note(read unsetRead) {
	if !r.noted(read) {
		read.mark = r.current
		r.unset = append(r.unset, read)
	}
}

// doubts warns of the reads that may have cost a job. Packs often read a variable that they do
// not declare, so where a job was printed only a misspelt name counts.
func (r *Run) doubts(printedJob bool) (diags hcl.Diagnostics) {
	for _, read := range r.unset {
		switch {
		case !printedJob:
			diags = append(diags, Doubtf(read.mark.at(0), "the template printed no job after it read %s as empty%s", read.what, read.advice)...)
		case read.misspelt:
			diags = append(diags, Doubtf(read.mark.at(0), "the template read %s as empty%s", read.what, read.advice)...)
		}
	}
	return diags[:min(len(diags), maxWarnings)]
}
