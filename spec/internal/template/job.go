package template

import (
	"bytes"
	"reflect"
	"slices"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/spec/internal/eval"
	"github.com/jobctl/jobctl/spec/internal/jobspec"
	"github.com/jobctl/jobctl/spec/internal/syntax"
	"github.com/jobctl/jobctl/spec/internal/tree"
)

// samples is how often a template with random values is rendered with stand-ins:
// enough that no character derived from one is the same in all by chance.
const samples = 10

// Input is what templates may refer to.
type Input struct {
	// Values are for variables, weakest first.
	Values []jobspec.Values
	Files  *tree.Files
	// Env holds the environment variables that the user lets templates read.
	Env map[string]string
}

// A Job is what one template gave.
type Job struct {
	jobspec.Result
	// Template is the template's path, and Source the jobspec that it printed.
	Template string
	Source   []byte
}

// Output is what could be learnt from templates, also when they have errors.
type Output struct {
	Jobs []Job
	// Declared names the variables, and Given holds the value of each that does not
	// use its default, as --var would take it.
	Declared []string
	Given    map[string]string
}

// An Entry is a template that may print a job.
type Entry struct {
	Name, Path string
	// Dot makes the template's data anew for each run, since a template can change it.
	Dot func() any
}

// Render returns the jobs of the entries that print more than white space. The
// values of the input go to the variable blocks of the printed jobspecs.
func (p *Program) Render(entries []Entry, in Input) (jobs []Job, diags hcl.Diagnostics) {
	r := renderer{program: p, in: in, now: time.Now().UTC(), timeLeft: maxTime}
	for _, entry := range entries {
		job, more := r.job(entry)
		diags = append(diags, more...)
		if job != nil {
			jobs = append(jobs, *job)
		}
		if more.HasErrors() {
			break
		}
	}
	return jobs, diags
}

// A renderer holds what the runs of one Render share.
type renderer struct {
	program  *Program
	in       Input
	now      time.Time
	timeLeft time.Duration
}

func (r *renderer) job(entry Entry) (*Job, hcl.Diagnostics) {
	// Stand-ins come first: they are quick, so a limit is met before any real key is made.
	first, diags := r.print(entry, 1)
	if diags != nil {
		return nil, diags
	}
	if !first.run.volatile {
		return first.decode(entry)
	}
	out, diags := r.print(entry, 0)
	if diags != nil {
		return nil, diags
	}
	job, diags := out.decode(entry)
	if job == nil || job.Job == nil {
		return job, diags
	}
	sampled, failure := r.samples(entry)
	if failure != nil {
		job.Job = nil
		return job, failure
	}
	// A random value in a comment changes nothing.
	if slices.ContainsFunc(sampled, func(s *api.Job) bool { return !reflect.DeepEqual(s, job.Job) }) {
		job.Samples = sampled
	}
	if slices.ContainsFunc(sampled, func(s *api.Job) bool { return *s.ID != *job.Job.ID }) {
		job.Job = nil
		return job, syntax.Errorf(syntax.Whole(entry.Path), "the job's ID has a random or clock value, so each run would start another job; give it a fixed ID")
	}
	for _, b := range out.run.bcrypts {
		if slices.ContainsFunc(first.run.bcrypts, func(o eval.Bcrypt) bool { return o.Password == b.Password }) {
			job.Bcrypts = append(job.Bcrypts, b)
		}
	}
	return job, diags
}

// samples returns the job with stand-ins for all its random values, in several ways. A
// stand-in may give no valid job, but none may be lost to the clock: the hash would vary.
func (r *renderer) samples(entry Entry) (jobs []*api.Job, diags hcl.Diagnostics) {
	for sample := 1; sample <= samples; sample++ {
		out, diags := r.print(entry, sample)
		if diags != nil && r.timeLeft < 0 {
			return nil, diags
		} else if diags != nil {
			continue
		}
		switch job, _ := out.decode(entry); {
		case job == nil || job.Job == nil:
		case len(job.Samples) > 0: // the jobspec calls uuidv4() too
			jobs = append(jobs, job.Samples[(sample-1)%len(job.Samples)])
		default:
			jobs = append(jobs, job.Job)
		}
	}
	if jobs == nil {
		return nil, syntax.Errorf(syntax.Whole(entry.Path), "the template gives a valid job only for some random or clock values; make it valid for all")
	}
	return jobs, nil
}

func (r *renderer) print(entry Entry, sample int) (*text, hcl.Diagnostics) {
	run := &Run{
		in: r.in, program: r.program, sample: sample, now: r.now,
		deadline: time.Now().Add(r.timeLeft), current: &mark{file: &File{Path: entry.Path}},
	}
	out, err := run.execute(r.program, entry.Name, entry.Dot())
	r.timeLeft = time.Until(run.deadline)
	if err != nil {
		return nil, run.failure(err)
	}
	return out, nil
}

// decode reads the text as a jobspec. It returns no job for white space.
func (t *text) decode(entry Entry) (*Job, hcl.Diagnostics) {
	job := &Job{Template: entry.Path, Source: t.bytes()}
	if len(bytes.TrimSpace(job.Source)) == 0 {
		return nil, slices.Concat(t.run.warnings, t.run.doubts(false))
	}
	in := jobspec.Input{Name: entry.Path, Source: job.Source, Files: t.run.in.Files}
	for _, values := range t.run.in.Values {
		values.Strict = false
		in.Values = append(in.Values, values)
	}
	var diags hcl.Diagnostics
	if syntax.IsJSON(in.Source) {
		in.Body, diags = jobspec.ParseHCLJSON(in.Name, in.Source)
	} else if in.Body, diags = syntax.Parse(in.Name, in.Source); in.Body == nil {
		diags = syntax.Explain(in.Source, diags)
	}
	if in.Body != nil {
		job.Result, diags = jobspec.Decode(in)
	}
	for i, d := range diags {
		diags[i] = t.relocate(*d, entry.Path)
	}
	return job, slices.Concat(diags, t.run.warnings, t.run.doubts(true))
}

// relocate moves a diagnostic from the printed text to the template, and keeps its old
// place as its Context. All its words go to Detail, where the loader hides the values
// of variables: they are literals by now.
func (t *text) relocate(d hcl.Diagnostic, path string) *hcl.Diagnostic {
	if at := d.Subject; at != nil && at.Filename == path && at.Start.Line > 0 {
		d.Subject, d.Context = new(t.origin(at.Start.Byte)), at
	}
	message := d.Summary
	if d.Detail != "" {
		message += ": " + d.Detail
	}
	d.Summary, d.Detail = "In the rendered jobspec", t.run.hideEnv(message)
	return &d
}
