package git

import (
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
)

const maxLinkTarget = 4096

var errNotFetched = errors.New("this clone lacks its content, as a partial clone does; read the working tree, or use --repo")

// commitTree is the files of a commit. Each folder is read once, when first needed.
type commitTree struct {
	repo *repository
	time time.Time
	root *entry

	mu      sync.Mutex
	folders map[plumbing.Hash][]*entry
}

func newCommitTree(repo *repository, commit *object.Commit) *commitTree {
	t := &commitTree{repo: repo, time: commit.Committer.When, folders: map[plumbing.Hash][]*entry{}}
	t.root = &entry{t, object.TreeEntry{Name: ".", Mode: filemode.Dir, Hash: commit.TreeHash}}
	return t
}

func (t *commitTree) find(name string) (*entry, error) {
	if name == "." {
		return t.root, nil
	}
	siblings, err := t.list(path.Dir(name))
	if err != nil {
		return nil, err
	}
	at, found := slices.BinarySearchFunc(siblings, path.Base(name), func(e *entry, name string) int {
		return strings.Compare(e.git.Name, name)
	})
	if !found {
		return nil, fs.ErrNotExist
	}
	return siblings[at], nil
}

func (t *commitTree) list(name string) ([]*entry, error) {
	dir, err := t.find(name)
	switch {
	case err != nil:
		return nil, err
	case dir.git.Mode == filemode.Submodule:
		return nil, submoduleError(name)
	case dir.git.Mode != filemode.Dir:
		return nil, fs.ErrNotExist
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if entries, ok := t.folders[dir.git.Hash]; ok {
		return entries, nil
	}
	stored, err := t.repo.tree(dir.git.Hash)
	if err != nil {
		return nil, explainMissing(err)
	}
	entries := make([]*entry, 0, len(stored.Entries))
	for _, e := range stored.Entries {
		// Git refuses to check such names out, and "." would make a walk endless.
		if e.Name != "." && e.Name != ".." && !strings.Contains(e.Name, "/") {
			entries = append(entries, &entry{t, e})
		}
	}
	slices.SortFunc(entries, func(a, b *entry) int { return strings.Compare(a.git.Name, b.git.Name) })
	t.folders[dir.git.Hash] = entries
	return entries, nil
}

func explainMissing(err error) error {
	if errors.Is(err, plumbing.ErrObjectNotFound) {
		return errNotFetched
	}
	return err
}

func (t *commitTree) lstat(name string) (fs.FileInfo, error) {
	e, err := t.find(name)
	if err != nil {
		return nil, err
	}
	return e, nil
}

func (t *commitTree) readDir(name string) ([]fs.DirEntry, error) {
	entries, err := t.list(name)
	listed := make([]fs.DirEntry, len(entries))
	for i, e := range entries {
		listed[i] = fs.FileInfoToDirEntry(e)
	}
	return listed, err
}

func (t *commitTree) open(name string) (fs.File, error) {
	e, err := t.find(name)
	if err != nil {
		return nil, err
	}
	content, err := t.repo.blob(e.git.Hash)
	if err != nil {
		return nil, explainMissing(err)
	}
	return commitFile{content, e}, nil
}

func (t *commitTree) readLink(name string) (string, error) {
	file, err := t.open(name)
	if err != nil {
		return "", err
	}
	target, err := io.ReadAll(io.LimitReader(file, maxLinkTarget))
	return string(target), errors.Join(err, file.Close())
}

// entry is the fs.FileInfo of a file, folder, symlink or submodule of a commit.
type entry struct {
	tree *commitTree
	git  object.TreeEntry
}

func (e *entry) Name() string       { return e.git.Name }
func (e *entry) ModTime() time.Time { return e.tree.time }
func (e *entry) IsDir() bool        { return e.Mode().IsDir() }
func (e *entry) Sys() any           { return nil }

func (e *entry) Mode() fs.FileMode {
	mode, err := e.git.Mode.ToOSFileMode()
	if err != nil {
		return fs.ModeIrregular
	}
	return mode
}

// Size is 0 for content that cannot be read; opening the file gives the reason.
func (e *entry) Size() int64 {
	if e.IsDir() {
		return 0
	}
	size, _ := e.tree.repo.size(e.git.Hash)
	return size
}

type commitFile struct {
	*blob
	entry *entry
}

func (f commitFile) Stat() (fs.FileInfo, error) { return sized{f.entry, f.size}, nil }

// sized spares an open file a second look-up.
type sized struct {
	fs.FileInfo
	size int64
}

func (s sized) Size() int64 { return s.size }
