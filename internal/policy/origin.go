package policy

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/jobctl/jobctl/internal/job/decide"
	"github.com/jobctl/jobctl/internal/job/identity"
	"github.com/jobctl/jobctl/internal/job/record"
)

// These bound the size of a note. What is left out can only cause doubt.
const (
	notedParents    = 2
	notedLookalikes = 4
)

// CommitOrigin returns the part of a job's note that is about the run's commit.
func CommitOrigin(head Head, owner record.Owner, file string) record.Origin {
	var parents []string
	for _, parent := range head.Parents[:min(notedParents, len(head.Parents))] {
		parents = append(parents, decide.Short(parent))
	}
	return record.Origin{
		Of: record.Stamp(owner, file, head.ID), Parents: strings.Join(parents, " "), Branch: branchNote(head.Branch), Remote: head.Remote,
	}
}

// JobOrigin adds to a note what decides the identity of a job of the project.
func JobOrigin(origin record.Origin, project *identity.Project, j identity.Job) record.Origin {
	vars := j.Vars()
	origin.Vars, origin.Values = strings.Join(vars, " "), digestValues(project, vars, j.Namespace, j.ID)
	if origin.Values != "" {
		origin.VarFiles = digestVarFiles(project, vars)
	}
	origin.CallersNamespace, origin.CallersRegion = j.CallersNamespace, j.CallersRegion
	var beside []string
	for _, other := range lookalikes(project, origin, j.File, j.Namespace, j.ID) {
		if len(beside) < notedLookalikes {
			beside = append(beside, digestJob(other))
		}
	}
	origin.Beside = strings.Join(beside, " ")
	return origin
}

// digestValues returns "" if there are no variables, or if a value may be secret. One that
// the job's name shows is no secret.
func digestValues(project *identity.Project, vars []string, namespace, id string) string {
	if len(vars) == 0 {
		return ""
	}
	var parts []string
	for _, name := range vars {
		v, given := project.Values[name]
		if !given {
			continue
		}
		shown := v.Text != "" && strings.Contains(namespace+"/"+id, v.Text)
		if v.Secret && !shown {
			return ""
		}
		parts = append(parts, name, v.Text, strconv.FormatBool(v.FromEnvironment))
	}
	return record.Digest(parts...)
}

// digestVarFiles stands for a command line, whatever its variable files hold. It returns ""
// if none of them gave a value.
func digestVarFiles(project *identity.Project, vars []string) string {
	parts, fromFile := []string{project.Namespace, project.Region}, false
	for _, name := range vars {
		v := project.Values[name]
		if v.File != "" {
			v.Text, fromFile = path.Clean(v.File), true
		}
		parts = append(parts, name, v.Text)
	}
	if !fromFile {
		return ""
	}
	return record.Digest(parts...)
}

func digestJob(j identity.Job) string { return record.Digest(j.File, j.Label) }

// lookalikes returns the other jobs of the project that some caller could turn into the
// job with that namespace and ID. What the origin names is taken to stay as this run has it.
func lookalikes(project *identity.Project, origin record.Origin, file, namespace, id string) (found []identity.Job) {
	fixed := strings.Fields(origin.Vars)
	free := func(vars []string) bool {
		return slices.ContainsFunc(vars, func(name string) bool { return !slices.Contains(fixed, name) })
	}
	mayMove := func(j identity.Job) bool {
		return free(j.NamespaceVars) || (j.CallersNamespace && !origin.CallersNamespace)
	}
	for _, j := range project.WithID(id) {
		if j.Namespace != namespace && mayMove(j) {
			found = append(found, j)
		}
	}
	for _, j := range project.WithVariableID() {
		mayBeThere := j.Namespace == namespace || mayMove(j)
		if j.ID != id && mayBeThere && free(j.IDVars) && mayHaveID(project, j, file, id) {
			found = append(found, j)
		}
	}
	return found
}

// mayHaveID reports whether other values could give a job the ID of one that came from file.
func mayHaveID(project *identity.Project, j identity.Job, file, id string) bool {
	if len(j.IDText) > 0 {
		return !slices.ContainsFunc(j.IDText, func(piece string) bool { return !strings.Contains(id, piece) })
	}
	// An ID with no fixed text could be any. That would stop all pruning, so it takes a hint.
	callerChooses := slices.ContainsFunc(j.IDVars, func(name string) bool {
		_, given := project.Values[name]
		return given
	})
	return callerChooses || j.File == file || strings.Contains(id, j.Label)
}
