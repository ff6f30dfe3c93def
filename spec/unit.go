package spec

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/jobctl/jobctl/internal/job/identity"
	"github.com/jobctl/jobctl/spec/internal/discover"
	"github.com/jobctl/jobctl/spec/internal/jobspec"
	"github.com/jobctl/jobctl/spec/internal/syntax"
	"github.com/jobctl/jobctl/spec/internal/tree"
)

// largeFile is the size above which files are parsed one at a time.
const largeFile = 128 << 10

// A unit is one file on its way through Load, and later one of its jobs.
type unit struct {
	discover.File
	named        bool     // by Options.Paths
	undiscovered bool     // only Options.Paths brought it in
	aliases      []string // symlinks to it
	outcome
	// more holds the file's other jobs, until each becomes a unit.
	more   []outcome
	inputs inputs

	// source is set for an instance. Its warnings depend on more than the cache knows.
	source           sourcePath
	instanceWarnings []*Error
	// unknownVariables marks an instance that is too broken to tell what it declares.
	unknownVariables bool

	// callersNamespace says that nothing in Git names the job's namespace.
	callersNamespace bool
	// needs are the units that its depends_on names.
	needs []*unit
}

// An outcome is what a file alone yields, for one job.
type outcome struct {
	passedOver string
	// spec is set if the file loaded. It may still be at odds with other files.
	spec *Spec
	// id is the job's ID, or a guess at it if the file did not load.
	id       string
	declared []string
	identity identity.Inputs
	// unparsed is the text of a file whose variables are not known.
	unparsed         string
	errors, warnings []*Error
	// unloaded is what a template gave, if that did not load.
	unloaded *Rendered
	// withheld are the IDs of jobs that the file gives without the caller's values, and not
	// with them. mayHaveMore says that it may have jobs whose IDs are not known: it does not
	// load without those values, or a template has a mistake that could hide one.
	withheld    []string
	mayHaveMore bool
	// offered holds the values of an instance's var_files.
	offered []jobspec.Values
}

func (u *unit) fail(line int, format string, args ...any) {
	u.errors = append(u.errors, &Error{File: u.Name, Line: line, Message: fmt.Sprintf(format, args...), Job: u.id})
}

func (l *loader) load(u *unit) {
	src, err := l.tree.ReadResolved(u.Resolved, syntax.MaxFileSize)
	if err != nil {
		u.fail(0, "cannot read the file: %v", tree.Cause(err))
		return
	}
	if len(src) <= syntax.MaxFileSize {
		src = syntax.TrimBOM(src)
	}
	if len(src) > largeFile && !u.named && !discover.MayBeJob(u.Name, src) {
		u.passedOver = discover.NoJob
		return
	}
	if l.loadInstance(u, src) || l.loadLevant(u, src) {
		return
	}
	own := l.readOwnValues(u)
	base := cmp.Or(l.fileBase, u.Folder)
	l.cached(u, l.fingerprint(src, own, base), base, func(files *tree.Files) { l.decode(u, src, own, files) })
	if u.spec == nil && u.id == "" && u.passedOver == "" {
		u.id = discover.GuessID(src)
	}
}

// cached gives u its earlier outcome, or else runs decode with the files under base.
func (l *loader) cached(u *unit, sum fingerprint, base string, decode func(*tree.Files)) {
	if l.opts.Cache.restore(u, sum, l.tree.Files(base, l.folder)) {
		return
	}
	// One file that trips a library must not take the other jobs with it.
	defer func() {
		if r := recover(); r != nil {
			u.spec, u.more = nil, nil
			u.fail(0, "%s: %v", internalError, r)
		}
	}()
	files := l.tree.Files(base, l.folder)
	decode(files)
	u.inputs.seen = files.Seen
	for _, o := range append(slices.Clip(u.more), u.outcome) {
		if o.spec != nil && len(files.Seen) > 0 {
			o.spec.inexact = true
		}
	}
}

// limitMemory waits until no other large file is being parsed, if src is large.
func (l *loader) limitMemory(src []byte) (release func()) {
	if len(src) <= largeFile {
		return func() {}
	}
	l.large.Lock()
	return l.large.Unlock
}

// oneForEachJob turns the units of files into units of jobs.
func (l *loader) oneForEachJob(files []*unit) []*unit {
	units := make([]*unit, 0, len(files))
	for _, file := range files {
		units = append(units, file)
		for _, o := range file.more {
			u := *file
			u.outcome, u.more = o, nil
			units = append(units, &u)
		}
		file.warnings, file.more = append(file.warnings, file.instanceWarnings...), nil
	}
	for _, u := range units {
		if u.spec != nil && u.spec.ID == "" {
			u.fail(0, "the job in %s has an empty ID; check its name, and the variables in that", cmp.Or(u.spec.SourceFile, u.Name))
			u.spec = nil
		}
		l.place(u)
	}
	return units
}

// place gives a job its namespace and region.
func (l *loader) place(u *unit) {
	if s := u.spec; s != nil {
		s.Namespace = cmp.Or(deref(s.Job.Namespace), l.target.Namespace, l.opts.Namespace, "default")
		u.callersNamespace = deref(s.Job.Namespace) == "" && l.target.Namespace == ""
		s.Region = cmp.Or(deref(s.Job.Region), l.target.Region, l.opts.Region)
	}
}

func deref(s *string) string {
	if s == nil {
		return ""
	}
	return *s
}

func (l *loader) decode(u *unit, src []byte, own []ownFile, files *tree.Files) {
	defer l.limitMemory(src)()
	in := jobspec.Input{Name: u.Name, Source: src, Files: files}
	res, format, diags := l.evaluate(u, &in, own)
	if u.passedOver != "" {
		return
	}
	u.declared, u.identity = res.Declared, res.Identity
	if res.Job != nil {
		u.setSpec(u.Name, res, string(src), format)
		diags = append(diags, misplaced(files)...)
	} else {
		u.id, u.unparsed = cmp.Or(res.Label, discover.GuessID(src)), string(src)
	}
	u.errors, u.warnings = describer{file: u.Name, src: src, job: u.id, values: in.Values, sensitive: l.config.sensitive}.all(diags)
}

func (o *outcome) setSpec(file string, res jobspec.Result, source, format string) {
	o.id = *res.Job.ID
	o.spec = &Spec{File: file, ID: o.id, Job: res.Job, Source: source, Format: format, Variables: res.Given}
	o.spec.samples, o.spec.bcrypts = res.Samples, res.Bcrypts
	o.spec.literals, o.spec.tokens = res.Literals, res.Tokens
	o.spec.hash = o.spec.Hash()
}

func misplaced(files *tree.Files) hcl.Diagnostics {
	if files.Misplaced == nil {
		return nil
	}
	return hcl.Diagnostics{{Severity: hcl.DiagWarning, Summary: "A path was not found", Detail: files.Misplaced.Error()}}
}

const internalError = "jobctl failed on this file, which is a bug in jobctl"

func (l *loader) evaluate(u *unit, in *jobspec.Input, own []ownFile) (res jobspec.Result, format string, diags hcl.Diagnostics) {
	switch {
	case !syntax.IsJSON(in.Source):
		in.Body, diags = u.parse(in.Source)
	case !u.named && !discover.IsJSONJob(u.Name, in.Source):
		u.passedOver = discover.NoJob
	case jobspec.IsHCLJSON(in.Source):
		in.Body, diags = jobspec.ParseHCLJSON(u.Name, in.Source)
	default:
		res, diags = jobspec.DecodeAPI(u.Name, in.Source)
		return res, "json", diags
	}
	if in.Body == nil {
		return res, "", diags
	}
	if in.Values, diags = l.values.around(own); diags != nil {
		return res, "", diags
	}
	res, diags = jobspec.Decode(*in)
	return res, "hcl2", diags
}

// parse returns no body for a file that is broken or is no jobspec.
func (u *unit) parse(src []byte) (*hclsyntax.Body, hcl.Diagnostics) {
	body, diags := syntax.Parse(u.Name, src)
	if looksLikeInstance(u.Name, body) {
		return nil, syntax.Errorf(syntax.Whole(u.Name), "this looks like an instance, but is not named like one; call it NAME%s, or exclude it in %s", discover.InstanceSuffix, discover.SettingsFile)
	}
	if kind := discover.Other(u.Name, src, body); kind != "" && !u.named {
		u.passedOver = kind
		return nil, nil
	}
	return explainParsed(u.Name, src, body, diags)
}

// explainParsed returns the body of a file that is meant as a jobspec, or why it is none.
func explainParsed(name string, src []byte, body *hclsyntax.Body, diags hcl.Diagnostics) (*hclsyntax.Body, hcl.Diagnostics) {
	switch kind := discover.Other(name, src, body); {
	case kind != "" && kind != discover.NoJob:
		return nil, syntax.Errorf(syntax.Whole(name), "this is %s, not a jobspec", kind)
	case body == nil:
		return nil, syntax.Explain(src, diags)
	}
	return body, nil
}
