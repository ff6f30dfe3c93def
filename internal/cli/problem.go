package cli

import (
	"errors"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/text/redact"
	"github.com/jobctl/jobctl/spec"
)

// problemOf describes an error that ends a command, with any secret in it masked.
func problemOf(err error) diff.Problem {
	inFile, ok := errors.AsType[*spec.Error](err)
	if !ok || inFile.Error() != err.Error() {
		inFile = &spec.Error{Message: err.Error()}
	}
	return problemsOf([]*spec.Error{inFile}, redact.New(nil))[0]
}

func problemsOf(errs []*spec.Error, secrets *redact.Redactor) []diff.Problem {
	problems := make([]diff.Problem, len(errs))
	for i, e := range errs {
		problems[i] = diff.Problem{File: e.File, Line: e.Line, Job: e.Job, Message: secrets.Text(e.Message), Excerpt: e.Excerpt}
	}
	return problems
}

func redactorOf(project *spec.Project, showSecrets bool) *redact.Redactor {
	switch {
	case showSecrets:
		return nil
	case project == nil:
		return redact.New(nil)
	}
	return redact.New(project.Sensitive)
}
