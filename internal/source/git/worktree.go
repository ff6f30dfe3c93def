package git

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/go-git/go-git/v5/plumbing/format/index"
)

// worktree is the files on disk, with what Git knows about them if it does.
type worktree struct {
	root    *os.Root
	head    *commitTree  // nil without a commit
	ignore  *ignoreRules // nil outside Git
	changed func() (string, error)
	gap     Gap // one that changed has come across

	index       map[string]*index.Entry
	indexedDirs map[string]bool
	indexTime   time.Time
}

// openWorktree takes over repo, which is nil outside Git.
func openWorktree(repo *repository, dir, folder string) (*Snapshot, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	w := &worktree{root: root}
	s := &Snapshot{Root: dir, repo: repo, work: w}
	w.changed = sync.OnceValues(func() (string, error) { return changes{w, s.Dir, s.Sparse}.within(".") })
	var from origin
	if repo != nil {
		from = repo.origin(dir)
		err = s.readGitState()
	}
	if err == nil {
		err = s.enter(linkFS{w}, from, folder)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Snapshot) readGitState() error {
	if _, ok := s.repo.reference("HEAD"); ok {
		commit, err := s.repo.resolve("HEAD")
		if err != nil {
			return err
		}
		s.describe(commit, "")
		s.work.head = newCommitTree(s.repo, commit)
	}
	if err := s.work.readIndex(filepath.Join(s.repo.gitDir, "index")); err != nil {
		return fmt.Errorf("reading the index of %s: %w; `git status` may say more", s.Root, err)
	}
	s.work.ignore = newIgnoreRules(rootFS{s.work.root}, s.repo.excludeFiles(), s.repo.switchedOn("ignorecase"))
	s.Sparse = s.repo.switchedOn("sparsecheckout") || s.work.leavesFilesOut()
	return nil
}

func (w *worktree) readIndex(name string) error {
	info, err := os.Stat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	// HEAD makes up for the entries that a sparse index leaves out.
	entries, err := indexEntries(name)
	if err != nil {
		return err
	}
	w.indexTime = info.ModTime()
	w.index = make(map[string]*index.Entry, len(entries))
	w.indexedDirs = map[string]bool{}
	for _, e := range entries {
		name := strings.TrimSuffix(e.Name, "/")
		w.index[name] = e
		for dir := path.Dir(name); !w.indexedDirs[dir]; dir = path.Dir(dir) {
			w.indexedDirs[dir] = true
		}
	}
	return nil
}

func (w *worktree) leavesFilesOut() bool {
	for name, e := range w.index {
		if e.SkipWorktree && !exists(w.root.Name(), name) {
			return true
		}
	}
	return false
}

func (w *worktree) ignored(name string, dir bool) bool {
	return w.ignore != nil && w.ignore.match(name, dir) && !w.tracked(name)
}

func (w *worktree) tracked(name string) bool {
	if w.index[name] != nil || w.indexedDirs[name] {
		return true
	}
	if w.head == nil {
		return false
	}
	// The outer repository's rules do not reach into a submodule.
	_, err := w.head.find(name)
	return err == nil || errors.Is(err, errors.ErrUnsupported)
}

func (w *worktree) lstat(name string) (fs.FileInfo, error) {
	info, err := w.root.Lstat(name)
	if dir := path.Dir(name); err != nil && w.absentSubmodule(dir) {
		return nil, submoduleError(dir)
	}
	return info, err
}

func (w *worktree) readDir(name string) ([]fs.DirEntry, error) {
	if w.absentSubmodule(name) {
		return nil, submoduleError(name)
	}
	return fs.ReadDir(rootFS{w.root}, name)
}

func (w *worktree) readLink(name string) (string, error) { return w.root.Readlink(name) }
func (w *worktree) open(name string) (fs.File, error)    { return rootFS{w.root}.Open(name) }

// rootFS is os.Root.FS for any name that Git can hold: that one refuses all but UTF-8.
type rootFS struct{ root *os.Root }

func (r rootFS) Open(name string) (fs.File, error) {
	// On Windows a backslash would be a separator that no check has seen.
	if _, err := filepath.Localize(strings.ToValidUTF8(name, "_")); err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
	}
	file, err := r.root.Open(name)
	if err != nil {
		return nil, err
	}
	return file, nil
}
