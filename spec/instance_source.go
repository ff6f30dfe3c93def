package spec

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/jobctl/jobctl/internal/text/redact"
	"github.com/jobctl/jobctl/spec/internal/discover"
	"github.com/jobctl/jobctl/spec/internal/jobspec"
	"github.com/jobctl/jobctl/spec/internal/syntax"
	"github.com/jobctl/jobctl/spec/internal/template/pack"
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

	// These are set for a jobspec.
	text    []byte
	jobspec *jobspec.Shared
	// A folder has a pack, or else faults.
	pack   *pack.Pack
	faults hcl.Diagnostics
}

func (l *loader) sourceOf(u *unit, in *instanceFile) (*source, hcl.Diagnostics) {
	written := in.source.text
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
		advice := cmp.Or(pack.Remote(written), "give a path from the instance's folder")
		// A URL may hold a token.
		return s, syntax.Errorf(in.source.at, "the source %s does not exist; %s", redact.New(nil).Text(written), advice)
	case s.err != nil:
		return s, syntax.Errorf(in.source.at, "cannot use the source %s: %v", name, tree.Cause(s.err))
	}
	return s, nil
}

func (l *loader) openSource(s *source) error {
	resolved, info, err := l.tree.Resolve(".", s.name)
	if err != nil {
		return err
	}
	s.resolved = resolved
	if info.IsDir() {
		s.folder = resolved
		if s.pack, s.faults = l.packs.Open(l.tree, resolved); s.pack != nil {
			s.sum = s.pack.Sum()
		}
		return nil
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
	return s.name != "" && (discover.Under(arg, s.name) || discover.Under(arg, s.resolved) || s.hasPart(arg))
}

// hasPart reports whether a path belongs to a pack, whose folder may also hold instances.
func (s sourcePath) hasPart(name string) bool {
	for _, part := range []string{"metadata.hcl", "variables.hcl", "templates", "deps"} {
		if s.name != "" && discover.Under(path.Join(s.name, part), name) {
			return true
		}
	}
	return false
}

// dropNamedSources leaves out the files that were loaded only because a PATH argument
// names them, if they are sources: the argument stands for their instances.
func dropNamedSources(units []*unit) []*unit {
	sources := map[sourcePath]bool{}
	for _, u := range units {
		sources[u.source] = true
	}
	return slices.DeleteFunc(units, func(u *unit) bool {
		if !u.named || u.source.name != "" {
			return false
		}
		for s := range sources {
			if s.hasPart(u.Name) || u.undiscovered && s.resolved == u.Resolved {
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
