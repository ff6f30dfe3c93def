package spec

import (
	"cmp"
	"fmt"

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

// A unit is one file on its way through Load.
type unit struct {
	discover.File
	named   bool     // by Options.Paths
	aliases []string // symlinks to it
	outcome
	// callersNamespace says that nothing in Git names the job's namespace.
	callersNamespace bool
	// needs are the units that its depends_on names.
	needs []*unit
}

// An outcome is what a file alone yields.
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
	inputs           inputs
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
	own := l.readOwnValues(u)
	base := cmp.Or(l.fileBase, u.Folder)
	if !l.opts.Cache.restore(u, l.fingerprint(src, own, base), l.tree.Files(base, l.folder)) {
		files := l.tree.Files(base, l.folder)
		l.decode(u, src, own, files)
		u.inputs.seen = files.Seen
	}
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
	if len(src) > largeFile {
		l.large.Lock()
		defer l.large.Unlock()
	}
	// One file that trips a library must not take the other jobs with it.
	defer func() {
		if r := recover(); r != nil {
			u.spec, u.id = nil, discover.GuessID(src)
			u.fail(0, "%s: %v", internalError, r)
		}
	}()
	in := jobspec.Input{Name: u.Name, Source: src, Files: files}
	res, format, diags := l.evaluate(u, &in, own)
	if u.passedOver != "" {
		return
	}
	u.declared, u.identity = res.Declared, res.Identity
	if res.Job != nil {
		u.id = *res.Job.ID
		u.spec = &Spec{File: u.Name, ID: u.id, Job: res.Job, Source: string(src), Format: format, Variables: res.Given}
		u.spec.samples, u.spec.bcrypts = res.Samples, res.Bcrypts
		u.spec.hash = u.spec.Hash()
		if files.Misplaced != nil {
			diags = append(diags, &hcl.Diagnostic{Severity: hcl.DiagWarning, Summary: "A path was not found", Detail: files.Misplaced.Error()})
		}
	} else {
		u.id, u.unparsed = cmp.Or(res.Label, discover.GuessID(src)), string(src)
	}
	u.errors, u.warnings = describer{file: u.Name, src: src, job: u.id, values: in.Values, sensitive: l.config.sensitive}.all(diags)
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
		res.Job, diags = jobspec.DecodeAPI(u.Name, in.Source)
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
	switch kind := discover.Other(u.Name, src, body); {
	case kind != "" && !u.named:
		u.passedOver = kind
		return nil, nil
	case kind != "" && kind != discover.NoJob:
		return nil, syntax.Errorf(syntax.Whole(u.Name), "this is %s, not a jobspec", kind)
	case body == nil:
		return nil, syntax.Explain(src, diags)
	}
	return body, nil
}
