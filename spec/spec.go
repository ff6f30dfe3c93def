package spec

import (
	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/spec/internal/digest"
	"github.com/jobctl/jobctl/spec/internal/eval"
	"github.com/jobctl/jobctl/spec/internal/jobspec"
	"github.com/jobctl/jobctl/spec/internal/volatile"
)

// Spec is one job as declared in Git. Treat it as read-only: a Cache shares its Job
// and Variables between loads.
type Spec struct {
	// File is the path of the jobspec, or of the instance, in the file system.
	File string
	// Namespace and Region say where the job goes, also when Job names neither.
	Namespace, Region string
	ID                string
	// Job is what `nomad job run -output` prints: no default is filled in.
	Job      *api.Job
	Settings Settings

	// Source is the jobspec's text, and Format is "hcl2" or "json". For a
	// template it is the HCL that the template gave.
	Source, Format string
	// SourceFile is the jobspec or template that an instance has its Source from.
	SourceFile string
	// Variables holds the values that are not defaults, as -var takes them. They
	// may be secret.
	Variables map[string]string

	hash    string
	samples []*api.Job
	bcrypts []eval.Bcrypt
	needs   []*Spec
	tokens  jobspec.Tokens

	// inexact says that Nomad would not make this job from Source: it reads files, or
	// has another name.
	inexact bool
	// literals holds in HCL those of Variables that are more than plain text.
	literals map[string]string
	// rendered says that a template gave Source, with templateValues as its input.
	rendered, fromPack bool
	templateValues     map[string]string
}

// Hash identifies what the job declares. It does not depend on the file's name,
// layout or comments, on what uuidv4() and bcrypt() happened to return, or on the
// version of jobctl.
func (s *Spec) Hash() string {
	switch {
	case s.hash != "":
		return s.hash
	case s.Volatile():
		return digest.Job(s.samples[0])
	}
	return digest.Job(s.Job)
}

// Volatile reports whether the job has values from uuidv4(), bcrypt() or a template's
// random and clock functions, which differ each time it is loaded.
func (s *Spec) Volatile() bool { return len(s.samples) > 0 }

// KeepLive returns the job with its random and clock values taken from
// the live job. A value is left alone if the text around its random part, or the
// password of its hash, has changed. The result may be s.Job itself.
func (s *Spec) KeepLive(live *api.Job) *api.Job {
	if !s.Volatile() || live == nil {
		return s.Job
	}
	kept, err := volatile.Keep(s.Job, s.samples, s.bcrypts, live)
	if err != nil { // a live job that is not JSON has nothing to keep
		return s.Job
	}
	return kept
}

// Rendered reports whether Source is what a template gave, and not the text of a file.
func (s *Spec) Rendered() bool { return s.rendered }

// Tokens returns the jobspec's consul_token and vault_token, which Nomad takes up to 1.9.
// They are no part of Job or Hash.
func (s *Spec) Tokens() (consul, vault string) {
	return deref(s.tokens.ConsulToken), deref(s.tokens.VaultToken)
}

// Needs returns the jobs that Settings.DependsOn names.
func (s *Spec) Needs() []*Spec { return s.needs }

func (s *Spec) key() key { return key{s.Namespace, s.ID} }

// A key identifies a job.
type key struct{ namespace, id string }
