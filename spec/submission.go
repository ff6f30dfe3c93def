package spec

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/nomad/api"
)

// Submission returns the source for Nomad to store beside job, which is s.Job or the
// result of KeepLive. "Start Job" in Nomad's UI parses it again and registers the result,
// so it is nil if that would be another job, or if it takes a value that is secret.
func (s *Spec) Submission(job *api.Job, secret func(name, value string) bool) *api.JobSubmission {
	if s.inexact || s.Volatile() || s.fromPack && !maps.Equal(job.Meta, s.Job.Meta) {
		return nil
	}
	if s.tokens.Written() {
		return nil
	}
	for _, values := range []map[string]string{s.Variables, s.templateValues} {
		for name, value := range values {
			if secret(name, value) {
				return nil
			}
		}
	}
	sub := &api.JobSubmission{Source: s.Source, Format: s.Format, VariableFlags: map[string]string{}}
	var file strings.Builder
	for _, name := range slices.Sorted(maps.Keys(s.Variables)) {
		if literal, ok := s.literals[name]; ok {
			// The UI appends this to the flags, which it ends with no line break.
			file.WriteString("\n" + name + " = " + literal + "\n")
		} else {
			sub.VariableFlags[name] = s.Variables[name]
		}
	}
	sub.Variables = file.String()
	return sub
}
