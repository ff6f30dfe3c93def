package cli

import (
	"fmt"
	"slices"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/job/validate"
	"github.com/jobctl/jobctl/internal/report"
	"github.com/jobctl/jobctl/internal/text/redact"
	"github.com/jobctl/jobctl/spec"
)

// placeInSource starts a message about a line of s.Source, where that is not the text of s.File.
func placeInSource(s *spec.Spec, line int) string {
	switch {
	case line > 0 && s.Rendered():
		return fmt.Sprintf("line %d of what %s gives: ", line, s.SourceFile)
	case line > 0:
		return fmt.Sprintf("%s:%d: ", s.SourceFile, line)
	}
	return s.SourceFile + ": "
}

// checkJobs adds the mistakes in the jobs that loaded. A job that Nomad would refuse
// no longer counts as valid.
func checkJobs(check *report.Check, specs []*spec.Spec, secrets *redact.Redactor) {
	for _, s := range specs {
		for _, found := range validate.Job(s.Job) {
			problem := diff.Problem{
				File: s.File, Line: found.Place.Line(s.Source), Namespace: s.Namespace, Job: s.ID,
				Message: secrets.Text(fmt.Sprintf("job %q: %s", s.ID, found)),
			}
			if s.SourceFile != "" {
				problem.Line, problem.Message = 0, placeInSource(s, problem.Line)+problem.Message
			}
			if found.Accepted {
				check.Warnings = append(check.Warnings, problem)
				continue
			}
			check.Errors = append(check.Errors, problem)
			check.Jobs = slices.DeleteFunc(check.Jobs, func(j report.Declared) bool { return j.Key == diff.KeyOf(s) })
		}
	}
}
