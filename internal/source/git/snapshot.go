package git

import (
	"errors"
	"io/fs"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/jobctl/jobctl/internal/policy"
)

// Snapshot is one state of a repository. It is safe for concurrent use.
type Snapshot struct {
	// FS is the whole repository without .git, and implements fs.ReadLinkFS.
	// Symlinks are followed unless they leave it. Reading a submodule that is not
	// checked out gives an error that matches errors.ErrUnsupported.
	FS fs.FS
	// Root is where FS lies on disk, or "" for a commit.
	Root string
	// Dir is the project's folder in FS; "." is its root.
	Dir string
	// Start is the folder of FS that the user is in, if the project was found above it.
	Start string
	// Project is the default project name, or "" without a remote.
	Project string
	// AliasProject is the name that the project has where the remote's host is not looked up
	// in the SSH configuration, or "" if that is the same.
	AliasProject string

	// Commit is the full hash: HEAD's for a working tree, "" if there is none.
	Commit string
	// Time is the committer's time, and Subject the message's first line.
	Time    time.Time
	Subject string
	// Parents are full hashes. Branch is "" if it is not known.
	Parents []string
	Branch  string

	// Sparse reports a working tree that leaves tracked files out.
	Sparse bool
	// Tip reports that Commit was just read from a branch or tag of the remote.
	Tip bool
	// Fetched reports that the repository is jobctl's cache, which has only what it fetched from the remote.
	Fetched bool
	// Warning says that the ref could also mean another commit, or that a part of the SSH
	// configuration was skipped, or is "".
	Warning string

	origin  origin
	repo    *repository // nil outside Git
	work    *worktree   // nil for a commit
	history *history    // nil without a commit
}

// Ignored reports whether Git ignores a path of FS. A tracked file, and a
// folder that holds one, is never ignored.
func (s *Snapshot) Ignored(path string, dir bool) bool {
	return s.work != nil && s.work.ignored(path, dir)
}

// Dirty reports whether the files differ from Commit: a tracked file changed or
// gone, or an untracked one in Dir that Git does not ignore. Files outside Git,
// or in a repository with no commit, have nothing to differ from.
func (s *Snapshot) Dirty() (bool, error) {
	name, err := s.Changed()
	return name != "", err
}

// Changed returns the first path that makes the snapshot dirty, or "".
func (s *Snapshot) Changed() (string, error) {
	if s.work == nil || s.Commit == "" {
		return "", nil
	}
	return s.work.changed()
}

// A Gap is a path behind which a clean working tree may lack files of its commit.
type Gap struct {
	// Cause continues a sentence about Path.
	Path, Cause string
}

// Gap returns the zero value if there is none. It may miss one in a dirty working tree.
func (s *Snapshot) Gap() Gap {
	if _, err := s.Changed(); err != nil || s.work == nil {
		return Gap{}
	}
	return s.work.gap
}

// Order places Commit relative to another commit, given by its full hash.
func (s *Snapshot) Order(other string) policy.CommitOrder {
	if s.history == nil {
		return policy.UnknownCommit
	}
	return s.history.order(other)
}

// Close releases the files that the snapshot holds open.
func (s *Snapshot) Close() error {
	var errs []error
	if s.work != nil {
		errs = append(errs, s.work.root.Close())
	}
	if s.repo != nil {
		errs = append(errs, s.repo.close())
	}
	return errors.Join(errs...)
}

func (s *Snapshot) describe(commit *object.Commit, ref string) {
	subject, _, _ := strings.Cut(strings.TrimSpace(commit.Message), "\n")
	s.Commit = commit.Hash.String()
	s.Time = commit.Committer.When.UTC()
	s.Subject = strings.TrimSpace(subject)
	for _, parent := range commit.ParentHashes {
		s.Parents = append(s.Parents, parent.String())
	}
	s.Branch = s.repo.branch(ref, commit.Hash)
	s.history = newHistory(s.repo, commit.Hash)
}

// openCommit takes over repo, and closes it on failure.
func openCommit(repo *repository, ref string, from origin, folder string) (*Snapshot, error) {
	s := &Snapshot{repo: repo, Warning: repo.ambiguity(ref)}
	commit, err := repo.resolve(ref)
	if err == nil {
		s.describe(commit, ref)
		err = s.enter(linkFS{newCommitTree(repo, commit)}, from, folder)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}
