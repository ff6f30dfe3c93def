package template

import (
	"errors"
	"fmt"
	"strings"
	gotemplate "text/template"
	"time"

	"github.com/hashicorp/hcl/v2"

	"github.com/jobctl/jobctl/internal/text/pattern"
	"github.com/jobctl/jobctl/spec/internal/eval"
	"github.com/jobctl/jobctl/spec/internal/syntax"
	"github.com/jobctl/jobctl/spec/internal/tree"
)

// A Run is one execution of a template, as its functions see it.
type Run struct {
	in      Input
	program *Program
	// sample is 0 for real random and clock values, and above that for stand-ins.
	sample   int
	now      time.Time
	volatile bool
	bcrypts  []eval.Bcrypt

	spent, depth int
	deadline     time.Time
	current      *mark
	lastCall     functionCall
	warnings     hcl.Diagnostics
	unset        []unsetRead
}

// Files is what the template may read.
func (r *Run) Files() *tree.Files { return r.in.Files }

// ReadFile returns the contents of a file, for a template.
func (r *Run) ReadFile(name string) (string, error) {
	data, err := r.in.Files.Read(name)
	return string(data), err
}

// Getenv returns an environment variable if the user allows that, and else "".
func (r *Run) Getenv(name string) string {
	value, allowed := r.in.Env[name]
	if !allowed && name != "" {
		r.warn(fmt.Sprintf("the environment variable %s is empty in templates; to let them read it, pass --allow-env %[1]s", name))
		r.note(unsetRead{what: "the environment variable " + name, advice: "; allow it, or use a variable"})
	}
	return value
}

// maxWarnings bounds the warnings of one run.
const maxWarnings = 10

func (r *Run) warn(message string) {
	for _, w := range r.warnings {
		if w.Summary == message {
			return
		}
	}
	if len(r.warnings) < maxWarnings {
		r.warnings = append(r.warnings, syntax.Warnf(r.current.at(0), "%s", message)...)
	}
}

// execute runs one template of a program.
func (r *Run) execute(p *Program, name string, dot any) (*text, error) {
	funcs := gotemplate.FuncMap{printCheck: r.checkPrinted}
	for name := range p.called {
		funcs[name] = r.metered(name, p.dialect.Funcs[name](r))
	}
	set := gotemplate.New("").Option("missingkey=zero").Funcs(funcs)
	for name, t := range p.trees {
		if _, err := set.AddParseTree(name, t); err != nil {
			return nil, err
		}
	}
	out := &text{run: r, program: p}
	return out, set.ExecuteTemplate(out, name, dot)
}

// Include renders a string as a template, which may call the program's others.
func (r *Run) Include(source string, dot any) (string, error) {
	if err := r.charge(includeCost + len(source)*nodeCost + len(r.program.marks)*valueCost); err != nil {
		return "", err
	}
	outer, caller := r.program, r.current
	r.program = outer.clone()
	name := fmt.Sprintf("tpl %d", r.depth)
	if diags := r.program.Add(File{Name: name, Source: []byte(source)}); diags != nil {
		return "", errors.New(diags[0].Summary)
	}
	out, err := r.execute(r.program, name, dot)
	if err != nil {
		return "", err
	}
	r.program, r.current = outer, caller
	return string(out.bytes()), nil
}

func (r *Run) checkPrinted(value any) (any, error) {
	if value == nil && !r.program.dialect.DropNoValue {
		r.warn(`this has no value, and is printed as "<no value>"; set the variable, or write | default ""`)
	}
	return value, r.ChargeValue(value)
}

var execErrorText = pattern.Lazy(`(?s)^.*executing ".*?" at <(.*?)>: (.*)$`)

// failure words the error of an execution, at the node that it had reached.
func (r *Run) failure(err error) hcl.Diagnostics {
	message := err.Error()
	if m := execErrorText().FindStringSubmatch(message); m != nil {
		expression, cause := m[1], m[2]
		message = expression + ": " + cause
		if call, ok := strings.CutPrefix(cause, "error calling "); ok {
			message = r.lastCall.hideArguments(call)
		} else if strings.HasPrefix(cause, "range can't iterate over") { // and quotes the value
			message = "range needs a list, a map or a number, and " + expression + " is none"
		} else if strings.HasPrefix(expression, "{{") { // a whole action, with the wrong delimiters
			message = cause
		}
		if explain := r.program.dialect.Explain; explain != nil {
			message = explain(expression, message)
		}
	}
	if limit, ok := errors.AsType[limitError](err); ok {
		message = limit.Error()
	}
	return hcl.Diagnostics{{Severity: hcl.DiagError, Summary: "The template failed", Detail: r.hideEnv(message), Subject: new(r.current.at(0))}}
}

// hideEnv takes the environment's values out of a message. The loader does the same
// for variables, in a diagnostic's Detail.
func (r *Run) hideEnv(message string) string {
	for name, value := range r.in.Env {
		if len(value) >= 4 {
			message = strings.ReplaceAll(message, value, "$"+name)
		}
	}
	return message
}
