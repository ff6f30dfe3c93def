package spec

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/jobctl/jobctl/spec/internal/discover"
	"github.com/jobctl/jobctl/spec/internal/jobspec"
	"github.com/jobctl/jobctl/spec/internal/syntax"
	"github.com/jobctl/jobctl/spec/internal/tree"
)

// A source is what instances make their jobs from. It is opened once for all of them.
type source struct {
	name string
	// resolved is name without symlinks, and folder is where its file functions start.
	resolved, folder string
	err              error
	// sum changes whenever the source does.
	sum [sha256.Size]byte

	text    []byte
	jobspec *jobspec.Shared
}

func (l *loader) sourceOf(u *unit, in *instanceFile) (*source, hcl.Diagnostics) {
	written := in.source.text
	if isRemote(written) {
		return nil, syntax.Errorf(in.source.at, "the source must be in this repository, not in a registry or at a URL; copy it here, and give its path")
	}
	if !isRelative(written) {
		return nil, syntax.Errorf(in.source.at, `source takes a path from the instance's folder, with forward slashes, such as "../templates/service.nomad.hcl"`)
	}
	name := path.Join(u.Folder, written)
	s := l.sources.get(name, func() *source {
		s := &source{name: name}
		s.err = l.openSource(s)
		return s
	})
	switch {
	case errors.Is(s.err, fs.ErrNotExist):
		return s, syntax.Errorf(in.source.at, "the source %s does not exist; give a path from the instance's folder, and copy a pack from a registry into the repository", name)
	case s.err != nil:
		return s, syntax.Errorf(in.source.at, "cannot use the source %s: %v", name, tree.Cause(s.err))
	}
	return s, nil
}

func isRemote(source string) bool {
	prefixes := []string{"git@", "git::", "github.com/", "gitlab.com/", "bitbucket.org/"}
	return strings.Contains(source, "://") || slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(source, p) })
}

func (l *loader) openSource(s *source) error {
	resolved, info, err := l.tree.Resolve(".", s.name)
	if err != nil {
		return err
	}
	s.resolved = resolved
	if info.IsDir() {
		return errors.New("it is a folder")
	}
	if s.folder, _, err = l.tree.Resolve(".", path.Dir(s.name)); err != nil {
		return err
	}
	if s.text, err = l.tree.Read(resolved, syntax.MaxFileSize); err != nil {
		return err
	}
	if len(s.text) <= syntax.MaxFileSize {
		s.text = syntax.TrimBOM(s.text)
	}
	if syntax.IsJSON(s.text) && !jobspec.IsHCLJSON(s.text) {
		return errors.New("a job in the JSON of Nomad's API takes no variables; write it in HCL")
	}
	s.sum = sha256.Sum256(s.text)
	s.jobspec = jobspec.NewShared(s.name, s.text, s.parse)
	return nil
}

func (s *source) parse() (*hclsyntax.Body, hcl.Diagnostics) {
	if syntax.IsJSON(s.text) {
		return jobspec.ParseHCLJSON(s.name, s.text)
	}
	body, diags := syntax.Parse(s.name, s.text)
	if _, named := discover.InstanceName(s.name); named && !hasJob(body) {
		return nil, syntax.Errorf(syntax.Whole(s.name), "this is an instance too; name its source instead")
	}
	return explainParsed(s.name, s.text, body, diags)
}

func hasJob(body *hclsyntax.Body) bool {
	return body != nil && slices.ContainsFunc(body.Blocks, func(b *hclsyntax.Block) bool { return b.Type == "job" })
}

// A sourcePath is where an instance's source lies, as written and without symlinks.
type sourcePath struct{ name, resolved string }

// selectedBy reports whether a PATH argument names the source, a folder above it, or
// a file of a pack.
func (s sourcePath) selectedBy(arg string) bool {
	related := func(name string) bool { return name != "" && (discover.Under(arg, name) || discover.Under(name, arg)) }
	return related(s.name) || related(s.resolved)
}

// dropNamedSources leaves out the files that were loaded only because a PATH argument
// names them, if they are sources: the argument stands for their instances.
func dropNamedSources(units []*unit) []*unit {
	sources := map[sourcePath]bool{}
	for _, u := range units {
		sources[u.source] = true
	}
	return slices.DeleteFunc(units, func(u *unit) bool {
		if !u.undiscovered || u.source.name != "" {
			return false
		}
		for s := range sources {
			if s.selectedBy(u.Resolved) {
				return true
			}
		}
		return false
	})
}

// warnOfSourcesAsJobs warns of each source that discovery also took for a job.
func warnOfSourcesAsJobs(units []*unit) {
	instanceOf := map[string]string{}
	for _, u := range slices.Backward(units) {
		if u.source.resolved != "" {
			instanceOf[u.source.resolved] = u.Name
		}
	}
	for _, u := range units {
		if instance, ok := instanceOf[u.Resolved]; ok && u.source.name == "" {
			message := fmt.Sprintf("this is the source of %s, and also a job of its own; if it should not run by itself, add it to exclude in %s", instance, discover.SettingsFile)
			u.warnings = append(u.warnings, &Error{File: u.Name, Message: message, Job: u.id})
		}
	}
}
