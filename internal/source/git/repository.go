package git

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/format/config"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/storer"
	"github.com/go-git/go-git/v5/storage/filesystem"
	"github.com/go-git/go-git/v5/storage/filesystem/dotgit"
)

const (
	objectCacheSize = 8 * cache.MiByte
	// Larger objects are streamed, so that a caller's size limit bounds memory.
	largeObjectSize = 1 << 20
)

// repository reads objects and refs. It uses go-git's storage directly, since
// git.Open refuses sparse checkouts and partial clones.
type repository struct {
	gitDir    string
	commonDir string // differs from gitDir in a linked worktree
	config    *config.Config

	mu      sync.Mutex // go-git's storage is not safe for concurrent use
	store   *filesystem.Storage
	skipped error // why the store lacks some objects, if that is known
	closed  bool
}

func openRepository(gitDir string) (*repository, error) {
	commonDir, err := readPointer(filepath.Join(gitDir, "commondir"), "")
	if errors.Is(err, fs.ErrNotExist) {
		commonDir = gitDir
	} else if err != nil {
		return nil, err
	}
	cfg, err := readConfig(gitDir, filepath.Join(commonDir, "config"), filepath.Join(gitDir, "config.worktree"))
	if err != nil {
		return nil, err
	}
	if err := checkFormat(gitDir, cfg); err != nil {
		return nil, err
	}
	r := &repository{gitDir: gitDir, commonDir: commonDir, config: cfg}
	r.store = r.newStore()
	return r, nil
}

func (r *repository) newStore() *filesystem.Storage {
	files := newObjectFS(dotgit.NewRepositoryFilesystem(newFolderFS(r.gitDir), newFolderFS(r.commonDir)), filepath.Join(r.commonDir, "objects"))
	r.skipped = files.skipped
	return filesystem.NewStorageWithOptions(files, cache.NewObjectLRU(objectCacheSize),
		filesystem.Options{KeepDescriptors: true, LargeObjectThreshold: largeObjectSize})
}

func (r *repository) close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
	return r.store.Close()
}

// read runs get with the store to itself. A pack can vanish under a reader when
// another process repacks, so a failure is tried again on a fresh list of packs.
func read[T any](r *repository, get func(*filesystem.Storage) (T, error)) (T, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		var none T
		return none, fs.ErrClosed
	}
	value, err := get(r.store)
	if err == nil {
		return value, nil
	}
	_ = r.store.Close() // only read-only files
	r.store = r.newStore()
	value, err = get(r.store)
	if errors.Is(err, plumbing.ErrObjectNotFound) && r.skipped != nil {
		return value, r.skipped
	}
	return value, err
}

func (r *repository) commit(hash plumbing.Hash) (*object.Commit, error) {
	return read(r, func(s *filesystem.Storage) (*object.Commit, error) { return object.GetCommit(s, hash) })
}

func (r *repository) tree(hash plumbing.Hash) (*object.Tree, error) {
	return read(r, func(s *filesystem.Storage) (*object.Tree, error) { return object.GetTree(s, hash) })
}

// blob returns a file's content and size.
func (r *repository) blob(hash plumbing.Hash) (*blob, error) {
	return read(r, func(s *filesystem.Storage) (*blob, error) {
		encoded, err := s.EncodedObject(plumbing.BlobObject, hash)
		if err != nil {
			return nil, err
		}
		content, err := encoded.Reader()
		return &blob{repo: r, content: content, size: encoded.Size()}, err
	})
}

func (r *repository) size(hash plumbing.Hash) (int64, error) {
	b, err := r.blob(hash)
	if err != nil {
		return 0, err
	}
	return b.size, b.Close()
}

type blob struct {
	repo    *repository
	content io.ReadCloser
	size    int64
}

func (b *blob) Read(p []byte) (int, error) {
	b.repo.mu.Lock()
	defer b.repo.mu.Unlock()
	return b.content.Read(p)
}

func (b *blob) Close() error { return b.content.Close() }

// reference looks a name up as Git does; "" is HEAD.
func (r *repository) reference(name string) (plumbing.Hash, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return findReference(r.store, name)
}

func findReference(refs storer.ReferenceStorer, name string) (plumbing.Hash, bool) {
	if ref := resolveName(refs, name); ref != nil {
		return ref.Hash(), true
	}
	return plumbing.ZeroHash, false
}

// resolveName follows symbolic references. It returns nil if there is no such name.
func resolveName(refs storer.ReferenceStorer, name string) *plumbing.Reference {
	for _, rule := range plumbing.RefRevParseRules {
		full := plumbing.ReferenceName(fmt.Sprintf(rule, cmp.Or(name, "HEAD")))
		if full.Validate() != nil {
			continue
		}
		if ref, err := storer.ResolveReference(refs, full); err == nil && !ref.Hash().IsZero() {
			return ref
		}
	}
	return nil
}

// resolve finds the commit that a name, a hash or a form such as HEAD~2 means.
func (r *repository) resolve(ref string) (*object.Commit, error) {
	// go-git reads these forms and then skips them.
	if strings.Contains(ref, "@{") || strings.Contains(ref, ":") {
		return nil, fmt.Errorf("--ref %q is not supported; give a branch, a tag or a commit", ref)
	}
	// Names go first: go-git would take a branch called "2024" for a short hash.
	hash, found := r.reference(ref)
	if !found && ref == "" {
		return nil, fmt.Errorf("%s has no commit at HEAD; push one, or name a branch with --ref", r.gitDir)
	}
	commit, err := read(r, func(s *filesystem.Storage) (*object.Commit, error) {
		if found {
			return peel(s, hash)
		}
		return resolveRevision(s, ref)
	})
	if err != nil {
		return nil, fmt.Errorf("%s has no branch, tag or commit %q; check --ref, or fetch it first (%w)", r.gitDir, ref, err)
	}
	return commit, nil
}

// minShortHash is the shortest abbreviation that Git accepts.
const minShortHash = 4

func resolveRevision(s *filesystem.Storage, ref string) (*object.Commit, error) {
	if isHex(ref) && len(ref) < minShortHash {
		return nil, plumbing.ErrReferenceNotFound
	}
	if plumbing.IsHash(ref) {
		return peel(s, plumbing.NewHash(ref)) // go-git would stop at a tag of a tag
	}
	hash, err := (&git.Repository{Storer: s}).ResolveRevision(plumbing.Revision(ref))
	if err != nil {
		return nil, err
	}
	return object.GetCommit(s, *hash)
}

func isHex(s string) bool { return s != "" && strings.Trim(s, "0123456789abcdefABCDEF") == "" }

// peel follows annotated tags to their commit.
func peel(s *filesystem.Storage, hash plumbing.Hash) (*object.Commit, error) {
	for {
		tag, err := object.GetTag(s, hash)
		if err != nil {
			return object.GetCommit(s, hash)
		}
		hash = tag.Target
	}
}
