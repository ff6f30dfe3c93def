package git

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
)

// storePack adds a fetched pack to the cache, whose lock the caller holds. go-git would
// index it with several copies of its largest file in memory.
func (r *repository) storePack(from io.Reader) error {
	work := filepath.Join(r.gitDir, "incoming")
	if err := errors.Join(os.RemoveAll(work), os.MkdirAll(work, 0o700), os.MkdirAll(filepath.Join(r.gitDir, "objects", "pack"), 0o700)); err != nil {
		return err
	}
	defer os.RemoveAll(work)
	pack, err := os.Create(filepath.Join(work, "pack"))
	if err != nil {
		return err
	}
	defer pack.Close()
	if _, err := io.Copy(pack, from); err != nil {
		return err
	}
	if _, err := pack.Seek(0, io.SeekStart); err != nil {
		return err
	}
	index, err := indexPack(pack, work)
	if err != nil {
		return fmt.Errorf("reading the pack that the server sent: %w", err)
	}
	indexFile, err := os.Create(filepath.Join(work, "idx"))
	if err != nil {
		return err
	}
	out := bufio.NewWriter(indexFile)
	_, err = idxfile.NewEncoder(out).Encode(index)
	if err := errors.Join(err, out.Flush(), indexFile.Close(), pack.Close()); err != nil {
		return err
	}
	// A reader that sees the pack must find its index.
	if err := os.Rename(indexFile.Name(), r.packFile(index.PackfileChecksum, ".idx")); err != nil {
		return err
	}
	if err := os.Rename(pack.Name(), r.packFile(index.PackfileChecksum, ".pack")); err != nil {
		return err
	}
	err = r.store.Close()
	r.store = r.newStore()
	return err
}

// A packed is one object of a pack. A delta's kind and hash come from its base.
type packed struct {
	offset int64
	crc    uint32
	kind   plumbing.ObjectType
	hash   plumbing.Hash
}

// An indexer works out the hash of every object in a pack.
type indexer struct {
	scanner *packfile.Scanner
	index   idxfile.Writer
	pending uint32
	// The deltas that are still to be applied, by how they name their base.
	byOffset map[int64][]packed
	byHash   map[plumbing.Hash][]packed
	patcher
}

// indexPack keeps large objects in the folder work for as long as deltas need them.
func indexPack(pack io.ReadSeeker, work string) (*idxfile.MemoryIndex, error) {
	x := &indexer{
		scanner: packfile.NewScanner(pack), patcher: newPatcher(work),
		byOffset: map[int64][]packed{}, byHash: map[plumbing.Hash][]packed{},
	}
	whole, err := x.scan()
	if err != nil {
		return nil, err
	}
	checksum, err := x.scanner.Checksum()
	if err != nil {
		return nil, err
	}
	for _, o := range whole {
		if err := x.resolveFrom(o); err != nil {
			return nil, err
		}
	}
	if x.pending > 0 {
		return nil, fmt.Errorf("%d deltas have no base", x.pending)
	}
	if err := x.index.OnFooter(checksum); err != nil {
		return nil, err
	}
	return x.index.Index()
}

// scan notes the deltas, and returns the objects that are stored whole.
func (x *indexer) scan() (whole []packed, err error) {
	if _, x.pending, err = x.scanner.Header(); err != nil {
		return nil, err
	}
	for range x.pending {
		header, err := x.scanner.NextObjectHeader()
		if err != nil {
			return nil, err
		}
		o, hasher := packed{offset: header.Offset, kind: header.Type}, plumbing.NewHasher(header.Type, header.Length)
		if _, o.crc, err = x.scanner.NextObject(hasher); err != nil {
			return nil, err
		}
		switch header.Type {
		case plumbing.OFSDeltaObject:
			x.byOffset[header.OffsetReference] = append(x.byOffset[header.OffsetReference], o)
		case plumbing.REFDeltaObject:
			x.byHash[header.Reference] = append(x.byHash[header.Reference], o)
		default:
			o.hash = hasher.Sum()
			whole = append(whole, o)
		}
	}
	return whole, nil
}

// add enters an object in the index, and returns the deltas that build on it.
func (x *indexer) add(o packed) []packed {
	x.index.Add(o.hash, uint64(o.offset), o.crc)
	x.pending--
	deltas := slices.Concat(x.byOffset[o.offset], x.byHash[o.hash])
	delete(x.byOffset, o.offset)
	delete(x.byHash, o.hash)
	return deltas
}

func (x *indexer) resolveFrom(o packed) error {
	deltas := x.add(o)
	if len(deltas) == 0 {
		return nil
	}
	header, err := x.scanner.SeekObjectHeader(o.offset)
	if err != nil {
		return err
	}
	base, err := x.newContent(header.Length)
	if err != nil {
		return err
	}
	if _, _, err := x.scanner.NextObject(base); err != nil {
		base.release()
		return err
	}
	return x.resolve(base, o.kind, deltas)
}

// resolve takes over base. It lets go of it after its last delta, so that a chain of
// deltas holds only two objects at a time.
func (x *indexer) resolve(base *content, kind plumbing.ObjectType, deltas []packed) error {
	defer base.release()
	for i, o := range deltas {
		if _, err := x.scanner.SeekObjectHeader(o.offset); err != nil {
			return err
		}
		delta, err := x.scanner.ReadObject()
		if err != nil {
			return err
		}
		result, hash, err := x.apply(base, kind, delta)
		_ = delta.Close() // it only reads
		if err != nil {
			return err
		}
		if i == len(deltas)-1 {
			base.release()
		}
		o.hash = hash
		if err := x.resolve(result, kind, x.add(o)); err != nil {
			return err
		}
	}
	return nil
}
