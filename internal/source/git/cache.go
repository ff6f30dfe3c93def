package git

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/gofrs/flock"
)

const (
	lockRetry = 20 * time.Millisecond
	// Every fetch adds a pack, and every pack slows a look-up.
	maxPacks = 24
)

// cachePath is the bare repository that holds what was fetched from a remote.
func cachePath(from remote, opts Options) (string, error) {
	base := opts.CacheDir
	if base == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("no folder for the Git cache: %w; name one with --cache-dir", err)
		}
		base = filepath.Join(user, "jobctl", "git")
	}
	return filepath.Abs(filepath.Join(base, digest(from.String())))
}

// cacheRef remembers what --ref last meant. The digest makes any ref a file name.
func cacheRef(ref string) plumbing.ReferenceName {
	return plumbing.ReferenceName("refs/jobctl/" + digest(ref))
}

func digest(s string) string {
	sum := sha256.Sum256([]byte(s))
	return fmt.Sprintf("%x", sum[:12])
}

func openCache(from remote, opts Options, tip bool) (*Snapshot, error) {
	dir, err := cachePath(from, opts)
	if err != nil {
		return nil, err
	}
	repo, err := openRepository(dir)
	if err != nil {
		return nil, err
	}
	ref := cacheRef(opts.Ref).String()
	if _, ok := repo.reference(ref); !ok {
		return nil, fmt.Errorf("%s of %s has not been fetched into %s", cmp.Or(opts.Ref, "HEAD"), from, dir)
	}
	s, err := openCommit(repo, ref, from.origin(), opts.Path)
	if err != nil {
		return nil, err
	}
	s.Tip, s.Fetched = tip, true
	if tip && opts.Ref != "HEAD" {
		s.Branch = strings.TrimPrefix(opts.Ref, "refs/heads/")
	}
	return s, nil
}

// lockCache keeps other writers out. Readers need no lock, since packs and refs
// appear by renaming.
func lockCache(ctx context.Context, dir string) (*flock.Flock, error) {
	if err := os.MkdirAll(filepath.Join(dir, "refs", "jobctl"), 0o700); err != nil {
		return nil, fmt.Errorf("cannot create the Git cache: %w; name another folder with --cache-dir", err)
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return nil, fmt.Errorf("waiting for the Git cache %s: %w", dir, err)
	}
	return lock, nil
}

// remember writes a ref by renaming; go-git would truncate it under a reader.
func (r *repository) remember(name plumbing.ReferenceName, hash plumbing.Hash) error {
	if old, ok := r.reference(name.String()); ok && old == hash {
		return nil
	}
	temp := filepath.Join(r.gitDir, "ref.new")
	if err := os.WriteFile(temp, []byte(hash.String()+"\n"), 0o600); err != nil {
		return err
	}
	return os.Rename(temp, filepath.Join(r.gitDir, name.String()))
}

func (r *repository) packFile(pack plumbing.Hash, extension string) string {
	return filepath.Join(r.gitDir, "objects", "pack", "pack-"+pack.String()+extension)
}

// compact merges the smaller half of the packs once there are too many. The
// first fetch, which holds most of a large repository, is never rewritten.
func (r *repository) compact() error {
	packs, err := r.store.ObjectPacks()
	if err != nil || len(packs) < maxPacks {
		return err
	}
	sizes := map[plumbing.Hash]int64{}
	for _, pack := range packs {
		info, err := os.Stat(r.packFile(pack, ".pack"))
		if err != nil {
			return err
		}
		sizes[pack] = info.Size()
	}
	slices.SortFunc(packs, func(a, b plumbing.Hash) int { return cmp.Compare(sizes[a], sizes[b]) })
	small := packs[:len(packs)/2]
	merged, err := r.mergePacks(small)
	if err != nil {
		return err
	}
	if err := r.store.Close(); err != nil {
		return err
	}
	for _, pack := range small {
		// Windows keeps a file that a reader has open; a later merge takes it.
		if pack != merged && os.Remove(r.packFile(pack, ".pack")) == nil {
			_ = os.Remove(r.packFile(pack, ".idx"))
		}
	}
	return nil
}

func (r *repository) mergePacks(packs []plumbing.Hash) (plumbing.Hash, error) {
	var objects []plumbing.Hash
	for _, pack := range packs {
		listed, err := packObjects(r.packFile(pack, ".idx"))
		if err != nil {
			return plumbing.ZeroHash, err
		}
		objects = append(objects, listed...)
	}
	plumbing.HashesSort(objects)
	out, err := r.store.PackfileWriter()
	if err != nil {
		return plumbing.ZeroHash, err
	}
	const noDeltas = 0
	merged, err := packfile.NewEncoder(out, r.store, false).Encode(slices.Compact(objects), noDeltas)
	return merged, errors.Join(err, out.Close())
}

func packObjects(indexFile string) ([]plumbing.Hash, error) {
	file, err := os.Open(indexFile)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	index := idxfile.NewMemoryIndex()
	if err := idxfile.NewDecoder(file).Decode(index); err != nil {
		return nil, err
	}
	var objects []plumbing.Hash
	for _, names := range index.Names {
		for name := range slices.Chunk(names, len(plumbing.ZeroHash)) {
			objects = append(objects, plumbing.Hash(name))
		}
	}
	return objects, nil
}
