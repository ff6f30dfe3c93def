package importer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"testing/fstest"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/compare"
	"github.com/jobctl/jobctl/internal/text/redact"
	"github.com/jobctl/jobctl/spec"
)

// A File is one file to write.
type File struct {
	// Path has slashes and is relative: web.nomad.hcl, or shop/web.nomad.hcl in namespace shop.
	Path string
	Data []byte
}

// A Result is one imported job.
type Result struct {
	// Files has the jobspec, and then its variable file if it needs one.
	Files []File
	// FromSubmission says that the jobspec is the one that was submitted.
	FromSubmission bool
	// Private says that only their owner may read the files.
	Private bool
	// Warnings do not name the job. They show no secret, and may hold control characters.
	Warnings []string
}

// Render returns the files for live. sub is its submission, or nil. r decides
// which values look secret; the files hold them all the same.
func Render(live *api.Job, sub *api.JobSubmission, r *redact.Redactor) (Result, error) {
	if parent := live.ParentID; parent != nil && *parent != "" {
		return Result{}, fmt.Errorf("job %q is a run of job %q; import that one", *live.ID, *parent)
	}
	r = cmp.Or(r, redact.New(nil))
	result, err := choose(live, sub, r)
	if err != nil {
		return Result{}, fmt.Errorf("job %q: no jobspec gives this job: %s", *live.ID, r.With(live).Text(err.Error()))
	}
	for _, change := range compare.Changes(nil, live, r) {
		if change.Redacted {
			result.Warnings = append(result.Warnings, looksSecret(change.Path))
		}
	}
	if live.Stop != nil && *live.Stop {
		result.Warnings = append(result.Warnings, "it is stopped, which a jobspec cannot say; apply would start it")
	}
	return result, nil
}

func looksSecret(what string) string {
	return what + " looks secret; move it to a Nomad Variable before you commit"
}

func choose(live *api.Job, sub *api.JobSubmission, r *redact.Redactor) (Result, error) {
	stem := stemOf(live)
	var warnings []string
	if sub != nil && sub.Source != "" && sub.Format != "json" {
		result, err := fromSubmission(stem, live, sub, r)
		if err == nil {
			err = verify(result.Files, live)
		}
		if err == nil {
			return result, nil
		}
		warnings = append(warnings, "the submitted jobspec was not used: "+r.With(live).Text(err.Error()))
	}

	files := []File{{stem + ".nomad.hcl", generate(live)}}
	if verify(files, live) == nil {
		return Result{Files: files, Warnings: warnings}, nil
	}
	data, err := asJSON(live)
	if err != nil {
		return Result{}, err
	}
	files = []File{{stem + ".nomad.json", data}}
	warnings = append(warnings, "it has a name or value that HCL cannot spell, so it is written as JSON")
	return Result{Files: files, Warnings: warnings}, verify(files, live)
}

const anyLaterRelease = "999.0.0"

// verify loads the files as plan will, and compares.
func verify(files []File, live *api.Job) error {
	folder := fstest.MapFS{}
	for _, f := range files {
		folder[f.Path] = &fstest.MapFile{Data: f.Data}
	}
	project, err := spec.Load(folder, spec.Options{})
	switch {
	case err != nil:
		return err
	case len(project.Errors) > 0:
		return errors.New(project.Errors[0].Message)
	case len(project.Specs) != 1:
		return errors.New("it defines no job")
	}
	s := project.Specs[0]
	desired := compare.AsStored(live, s.KeepLive(live), nil)
	desired.Namespace, desired.Stop = &s.Namespace, live.Stop
	compare.KeepCounts(desired, live)
	// Only from 1.10 can a group lack a consul block. Such a server drops vault.policies, for one.
	if slices.ContainsFunc(live.TaskGroups, func(g *api.TaskGroup) bool { return g.Consul == nil }) {
		desired = compare.WithoutUnsupported(desired, anyLaterRelease)
	}
	if changes := compare.Changes(live, desired, nil); len(changes) > 0 {
		return fmt.Errorf("the running job differs from it in %s", changes[0].Path)
	}
	return nil
}
