package jobspec

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/identity"
	"github.com/jobctl/jobctl/spec/internal/eval"
	"github.com/jobctl/jobctl/spec/internal/syntax"
)

// samples is how often a job with random values is evaluated with stand-ins: enough
// that no character derived from one is the same in all by chance.
const samples = 10

// Input is a jobspec and what it may refer to.
type Input struct {
	Name   string
	Source []byte
	// Body is the parsed Source. Decode rewrites it, so it serves only once.
	Body *hclsyntax.Body
	// Values are for its variables, weakest first.
	Values []Values
	Files  eval.Files
}

// Result is what could be learnt from a jobspec, also when it has errors.
type Result struct {
	Job    *api.Job // nil after an error
	Tokens Tokens
	Label  string
	// Identity is what the job's ID, namespace and region are made from.
	Identity identity.Inputs
	// Declared names the variables, and Given holds the value of each that does not
	// use its default, as -var would take it.
	Declared []string
	Given    map[string]string
	// Literals holds, in HCL, those of Given that would change if put in quotes.
	Literals map[string]string

	// Samples are set if the job calls uuidv4() or bcrypt(): the same job with
	// fixed stand-ins for their results.
	Samples []*api.Job
	// Bcrypts lists the hashes in Job whose password is not itself random.
	Bcrypts []eval.Bcrypt

	naming naming
}

// file is a jobspec's top-level blocks.
type file struct {
	job       *hclsyntax.Block
	variables []*variable
	locals    []*hclsyntax.Attribute
	scope     *eval.Scope
	identity  identity.Inputs
	// faults are those that no values can change.
	faults hcl.Diagnostics

	// These belong to one evaluation.
	files    *currentFiles
	instance string
	naming   naming
	tokens   Tokens
}

// currentFiles lets each evaluation bring its own files to functions that are bound once.
type currentFiles struct{ eval.Files }

// Decode evaluates a jobspec. The diagnostics may hold warnings beside a job.
func Decode(in Input) (Result, hcl.Diagnostics) { return prepare(in).decode(in) }

// prepare does the work that does not depend on values.
func prepare(in Input) *file {
	f := &file{files: new(currentFiles), identity: identityInputs(in.Body)}
	f.scope = eval.NewScope(in.Source, f.files)
	f.faults = f.collect(in)
	return f
}

func (f *file) decode(in Input) (res Result, diags hcl.Diagnostics) {
	f.files.Files = in.Files
	f.scope.Clear()
	res.Identity, diags = f.identity, slices.Clone(f.faults)
	if f.job != nil {
		res.Label = f.job.Labels[0]
	}
	for _, v := range f.variables {
		res.Declared = append(res.Declared, v.name)
	}
	if diags.HasErrors() {
		return res, diags
	}
	if diags = f.assign(in, &res); diags.HasErrors() {
		return res, diags
	}
	// Stand-ins come first: they are quick, so a limit is met before any real hashing.
	f.scope.Reset(1)
	if res.Job, diags = f.evaluate(); f.scope.Volatile && !f.scope.Refused() {
		diags = f.evaluateVolatile(&res)
	}
	if res.Job != nil {
		res.Tokens = f.tokens
		diags = slices.Concat(diags, f.scope.RepeatedBrace, warnOfPlaceholders(in, res.Job), syntax.WarnOfCRLF(in.Name, in.Source))
	}
	return res, diags
}

func (f *file) collect(in Input) (diags hcl.Diagnostics) {
	for _, attr := range inOrder(in.Body.Attributes) {
		diags = append(diags, syntax.Errorf(attr.NameRange, "%q cannot be set outside the job block", attr.Name)...)
	}
	for _, b := range in.Body.Blocks {
		diags = append(diags, f.add(b)...)
	}
	if f.job == nil && diags == nil {
		return syntax.Errorf(syntax.Whole(in.Name), "the file has no job block; add one, or exclude the file in jobctl.hcl")
	}
	seen := map[string]bool{}
	for _, v := range f.variables {
		if seen[v.name] {
			diags = append(diags, syntax.Errorf(v.at, "variable %q is declared twice; remove one", v.name)...)
		}
		seen[v.name] = true
	}
	return diags
}

// topLevel has the number of labels of each block that a file may hold.
var topLevel = map[string]int{"job": 1, "variable": 1, "variables": 0, "locals": 0}

func (f *file) add(b *hclsyntax.Block) hcl.Diagnostics {
	labels, ok := topLevel[b.Type]
	if !ok {
		return syntax.Errorf(b.TypeRange, "a %q block is not allowed outside the job block%s", b.Type, syntax.Suggest(b.Type, maps.Keys(topLevel)))
	}
	if diags := checkLabels(b, labels); diags != nil {
		return diags
	}
	if labels == 0 && len(b.Body.Blocks) > 0 {
		return syntax.Errorf(b.Body.Blocks[0].TypeRange, "%s holds no blocks; write %s = { ... }", b.Type, b.Body.Blocks[0].Type)
	}
	switch b.Type {
	case "variable":
		v, diags := declare(b)
		f.variables = append(f.variables, v)
		return diags
	case "variables":
		vars, diags := declareDefaults(b)
		f.variables = append(f.variables, vars...)
		return diags
	case "locals":
		f.locals = append(f.locals, inOrder(b.Body.Attributes)...)
	default:
		if f.job != nil {
			return syntax.Errorf(b.DefRange(), "a file holds one job, and %q is the second; move it to a file of its own", b.Labels[0])
		}
		f.job = b
	}
	return f.scope.Prepare(b.Body)
}

func (f *file) evaluate() (*api.Job, hcl.Diagnostics) {
	d := decoder{scope: f.scope, diags: f.scope.EvaluateLocals(f.locals)}
	if d.diags.HasErrors() {
		return nil, d.diags
	}
	job, tokens := d.job(f.job)
	f.tokens = tokens
	f.name(job, &d)
	if d.errors > 0 {
		return nil, d.diags
	}
	return job, d.diags
}

// name fills in the ID and name that the job block has left out.
func (f *file) name(job *api.Job, d *decoder) {
	f.naming = naming{byInstance: f.instance != "" && job.ID == nil, label: f.job.LabelRanges[0]}
	if !f.naming.byInstance {
		label := f.job.Labels[0]
		job.ID, job.Name = cmp.Or(job.ID, new(label)), cmp.Or(job.Name, new(label))
		return
	}
	if job.Name != nil && *job.Name != f.instance {
		f.naming.replacedName = true
		d.warnf(f.job.Body.Attributes["name"].NameRange, "the job is named for its instance, %q; remove name, or set id too", f.instance)
	}
	job.ID, job.Name = new(f.instance), new(f.instance)
}

// evaluateVolatile takes the samples, and then evaluates the job in earnest.
func (f *file) evaluateVolatile(res *Result) (diags hcl.Diagnostics) {
	for i := 1; i <= samples; i++ {
		f.scope.Reset(i)
		if job, _ := f.evaluate(); job != nil {
			res.Samples = append(res.Samples, job)
		}
	}
	sampled := f.scope.Bcrypts
	f.scope.Reset(0)
	res.Job, diags = f.evaluate()
	for _, b := range f.scope.Bcrypts {
		if slices.ContainsFunc(sampled, func(o eval.Bcrypt) bool { return o.Password == b.Password }) {
			res.Bcrypts = append(res.Bcrypts, b)
		}
	}
	return diags
}

func inOrder(attrs hclsyntax.Attributes) []*hclsyntax.Attribute {
	return slices.SortedFunc(maps.Values(attrs), func(a, b *hclsyntax.Attribute) int {
		return cmp.Compare(a.SrcRange.Start.Byte, b.SrcRange.Start.Byte)
	})
}

func checkLabels(b *hclsyntax.Block, want int) hcl.Diagnostics {
	switch {
	case len(b.Labels) == want:
		return nil
	case want == 0:
		return syntax.Errorf(b.DefRange(), "a %s block takes no label here; write %s { ... }", b.Type, b.Type)
	}
	return syntax.Errorf(b.DefRange(), `a %s block takes one label; write %s "name" { ... }`, b.Type, b.Type)
}
