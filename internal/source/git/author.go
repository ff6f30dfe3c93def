package git

import (
	"strings"

	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/filesystem"
)

// Describe returns the author and the subject of a commit, given by its hash or the start
// of it. Both are "" if the clone lacks it.
func (s *Snapshot) Describe(commit string) (author, subject string) {
	if s.repo == nil || !isHex(commit) {
		return "", ""
	}
	c, err := read(s.repo, func(store *filesystem.Storage) (*object.Commit, error) { return resolveRevision(store, commit) })
	if err != nil || !strings.HasPrefix(c.Hash.String(), commit) {
		return "", ""
	}
	subject, _, _ = strings.Cut(c.Message, "\n")
	return c.Author.Name, strings.TrimSpace(subject)
}
