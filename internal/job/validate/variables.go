package validate

import (
	"cmp"
	"slices"
	"strings"
	"text/template/parse"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/ptr"
	"github.com/jobctl/jobctl/internal/text/pattern"
)

// A Variable names a Nomad Variable.
type Variable struct {
	job.Scope
	Path string
}

var storablePath = pattern.Lazy(`^[a-zA-Z0-9_~/-]{1,128}$`)

// Storable reports whether Nomad allows a Variable at that path.
func (v Variable) Storable() bool { return storablePath().MatchString(v.Path) }

// A Read is a Variable that a task cannot start without, and the first such task.
type Read struct {
	Variable
	Task Place
}

// Reads returns the Variables that the templates of a job in that scope read by a literal
// path, each once. It leaves out those that a template does without when they are missing.
func Reads(j *api.Job, in job.Scope) (reads []Read) {
	seen := map[Variable]bool{}
	for _, g := range j.TaskGroups {
		for _, t := range g.Tasks {
			for _, template := range t.Templates {
				for _, v := range variablesOf(template, in) {
					if !seen[v] {
						reads = append(reads, Read{v, Place{{"group", ptr.Value(g.Name)}, {"task", t.Name}}})
					}
					seen[v] = true
				}
			}
		}
	}
	return reads
}

func variablesOf(t *api.Template, in job.Scope) []Variable {
	s := scanTemplate(t, scan{scope: in})
	return slices.DeleteFunc(s.read, func(v Variable) bool { return s.tested[v] })
}

func scanTemplate(t *api.Template, s scan) scan {
	text := ptr.Value(t.EmbeddedTmpl)
	if !strings.Contains(text, "nomadVar") {
		return s
	}
	tree, trees := parse.New("template"), map[string]*parse.Tree{}
	tree.Mode = parse.SkipFuncCheck
	if _, err := tree.Parse(text, ptr.Value(t.LeftDelim), ptr.Value(t.RightDelim), trees); err != nil {
		return s
	}
	s.trees, s.tested = trees, map[Variable]bool{}
	s.node(tree.Root)
	return s
}

// A scan walks one template.
type scan struct {
	scope job.Scope
	// trees holds the defined templates that have not been walked.
	trees map[string]*parse.Tree
	read  []Variable
	// tested holds what is given to nomadVarExists, whose answer may be kept for a later condition.
	tested map[Variable]bool
	// guards counts the calls that ask which Variables exist.
	guards int
	// guarded has the scan enter the branches that depend on such a call.
	guarded bool
}

func (s *scan) node(n parse.Node) {
	switch n := n.(type) {
	case *parse.ListNode:
		for _, child := range ptr.Value(n).Nodes {
			s.node(child)
		}
	case *parse.ActionNode:
		s.node(n.Pipe)
	case *parse.ChainNode:
		s.node(n.Node)
	case *parse.IfNode:
		s.branch(n.BranchNode)
	case *parse.WithNode:
		s.branch(n.BranchNode)
	case *parse.RangeNode:
		s.branch(n.BranchNode)
	case *parse.TemplateNode:
		s.node(n.Pipe)
		s.defined(n.Name)
	case *parse.PipeNode:
		s.pipe(ptr.Value(n).Cmds)
	}
}

func (s *scan) defined(name string) {
	if tree := s.trees[name]; tree != nil {
		delete(s.trees, name)
		s.node(tree.Root)
	}
}

// branch skips both arms of a condition that depends on which Variables exist.
func (s *scan) branch(b parse.BranchNode) {
	before := s.guards
	s.node(b.Pipe)
	if s.guarded || s.guards == before {
		s.node(b.List)
		s.node(b.ElseList)
	}
}

func (s *scan) pipe(commands []*parse.CommandNode) {
	for i, command := range commands {
		args := command.Args
		// In "path" | nomadVar, the text before the bar is the last argument.
		if i > 0 && len(commands[i-1].Args) == 1 {
			args = slices.Concat(args, commands[i-1].Args)
		}
		if function, ok := args[0].(*parse.IdentifierNode); ok {
			s.call(function.Ident, args[1:])
		}
		for _, arg := range command.Args {
			s.node(arg)
		}
	}
}

func (s *scan) call(function string, args []parse.Node) {
	v, literal := s.variable(args)
	switch function {
	case "nomadVar":
		if literal {
			s.read = append(s.read, v)
		}
	case "nomadVarExists":
		s.tested[v] = true
		s.guards++
	case "nomadVarList", "nomadVarListSafe":
		s.guards++
	}
}

// variable reads an argument of the form "path", "path@namespace" or "path@namespace.region".
func (s *scan) variable(args []parse.Node) (v Variable, literal bool) {
	if len(args) != 1 {
		return Variable{}, false
	}
	text, literal := args[0].(*parse.StringNode)
	if !literal {
		return Variable{}, false
	}
	path, where, _ := strings.Cut(strings.Trim(strings.TrimSpace(text.Text), "/"), "@")
	namespace, region, _ := strings.Cut(where, ".")
	scope := job.Scope{Namespace: cmp.Or(namespace, s.scope.Namespace), Region: cmp.Or(region, s.scope.Region)}
	return Variable{scope, path}, path != ""
}
