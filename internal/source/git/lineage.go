package git

import (
	"errors"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

// Shallow reports whether the clone lacks part of its history.
func (s *Snapshot) Shallow() bool { return s.repo != nil && exists(s.repo.commonDir, "shallow") }

// At opens the same folder at another commit of the repository. The caller closes it.
func (s *Snapshot) At(commit string) (*Snapshot, error) {
	if s.repo == nil || !plumbing.IsHash(commit) {
		return nil, errors.New("there is no such commit")
	}
	repo, err := openRepository(s.repo.gitDir)
	if err != nil {
		return nil, err
	}
	other, err := openCommit(repo, commit, s.origin, s.Dir)
	if err == nil {
		other.Start = s.Start
	}
	return other, err
}

// branch returns the branch that ref names, without its remote, or "". For a detached
// HEAD, as in many pipelines, it is the one branch of a remote that is at head.
func (r *repository) branch(ref string, head plumbing.Hash) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if found := resolveName(r.store, ref); found != nil && found.Name() != plumbing.HEAD {
		return branchName(found.Name())
	}
	refs, err := r.store.IterReferences()
	if err != nil {
		return ""
	}
	names := map[string]bool{}
	last := ""
	_ = refs.ForEach(func(ref *plumbing.Reference) error {
		if ref.Name().IsRemote() && ref.Hash() == head {
			last = branchName(ref.Name())
			names[last] = true
		}
		return nil
	})
	if len(names) != 1 {
		return ""
	}
	return last
}

func branchName(name plumbing.ReferenceName) string {
	if branch, ok := strings.CutPrefix(name.String(), "refs/heads/"); ok {
		return branch
	}
	if remote, ok := strings.CutPrefix(name.String(), "refs/remotes/"); ok {
		_, branch, _ := strings.Cut(remote, "/")
		return branch
	}
	return ""
}
