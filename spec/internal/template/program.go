package template

import (
	"bytes"
	"maps"
	"slices"
	"strconv"
	"text/template/parse"

	"github.com/hashicorp/hcl/v2"

	"github.com/jobctl/jobctl/internal/text/pattern"
	"github.com/jobctl/jobctl/spec/internal/syntax"
)

// A Dialect is one tool's flavour of templates.
type Dialect struct {
	Funcs Funcs
	// DropNoValue removes "<no value>", which is how a missing value is printed.
	DropNoValue bool
	// Explain, if set, may reword the failure of an expression.
	Explain func(expression, message string) string
}

// A File is the text of a template.
type File struct {
	// Name is what templates call it by, and Path is where it is in the repository.
	Name, Path string
	Source     []byte
}

// A Program is a set of parsed templates that can call each other. Once all are
// added, it is safe for concurrent use.
type Program struct {
	dialect Dialect
	trees   map[string]*parse.Tree
	marks   map[*byte]*mark
	// called holds the functions that the templates call. Binding all would take
	// longer than most templates do.
	called map[string]bool
	// mentioned holds each field name and string of the templates.
	mentioned map[string]bool
}

// NewProgram returns a Program without templates.
func NewProgram(dialect Dialect) *Program {
	return &Program{
		dialect: dialect, trees: map[string]*parse.Tree{}, marks: map[*byte]*mark{},
		called: map[string]bool{}, mentioned: map[string]bool{},
	}
}

// Add parses a file. Its definitions replace earlier ones of the same name.
func (p *Program) Add(file File) hcl.Diagnostics {
	file.Source = syntax.TrimBOM(file.Source)
	switch {
	case len(file.Source) > syntax.MaxFileSize:
		return syntax.Errorf(syntax.Whole(file.Path), "the template is larger than the limit of %d MiB; move long text into files of its own and read them with fileContents", syntax.MaxFileSize>>20)
	case bytes.Count(file.Source, []byte("[[")) > maxTags:
		return syntax.Errorf(syntax.Whole(file.Path), "the template has more than the limit of %d tags; use a loop for what repeats", maxTags)
	case bytes.IndexByte(file.Source, 0) >= 0:
		return syntax.Errorf(syntax.Whole(file.Path), "the template is UTF-16, or is not text; save it as UTF-8")
	}
	trees := map[string]*parse.Tree{}
	root := parse.New(file.Name)
	root.Mode = parse.SkipFuncCheck
	if _, err := root.Parse(string(file.Source), "[[", "]]", trees); err != nil {
		return parseFailure(file, err)
	}
	maps.DeleteFunc(trees, func(name string, t *parse.Tree) bool { return p.trees[name] != nil && parse.IsEmptyTree(t.Root) })
	m := marker{program: p, file: &file}
	for _, t := range trees {
		m.tree(t)
	}
	if m.problem != nil {
		return m.problem
	}
	maps.Copy(p.trees, trees)
	return nil
}

// Mentioned lists the field names and strings of the templates.
func (p *Program) Mentioned() []string { return slices.Sorted(maps.Keys(p.mentioned)) }

func (p *Program) clone() *Program {
	c := NewProgram(p.dialect)
	c.trees, c.marks, c.called = maps.Clone(p.trees), maps.Clone(p.marks), maps.Clone(p.called)
	return c
}

var parseErrorText = pattern.Lazy(`(?s)^template: .*?:(\d+): (.*?)(?: started at .*:(\d+))?$`)

func parseFailure(file File, err error) hcl.Diagnostics {
	m := parseErrorText().FindStringSubmatch(err.Error())
	if m == nil {
		return syntax.Errorf(syntax.Whole(file.Path), "%v", err)
	}
	message, line := m[2], m[1]
	if m[3] != "" {
		line = m[3]
	}
	if message == "unexpected EOF" {
		message = "an if, range, with or define has no [[ end ]]"
	}
	at := syntax.Whole(file.Path)
	at.Start.Line, _ = strconv.Atoi(line)
	return syntax.Errorf(at, "the template is not valid: %s", message)
}
