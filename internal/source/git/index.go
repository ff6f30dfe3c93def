package git

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/index"
)

var errSplitIndex = errors.New("its split index cannot be read; run `git update-index --no-split-index`")

// indexEntries reads an index, and the shared index that it builds on if it is split.
func indexEntries(name string) ([]*index.Entry, error) {
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	entries, err := decodeEntries(data)
	if err != nil {
		return nil, err
	}
	files, err := os.ReadDir(filepath.Dir(name))
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		id, shared := strings.CutPrefix(file.Name(), "sharedindex.")
		if !shared || !plumbing.IsHash(id) {
			continue
		}
		// The extension "link" holds the shared index's hash, and then two bitmaps.
		hash := plumbing.NewHash(id)
		if _, bitmaps, linked := bytes.Cut(data, hash[:]); linked {
			return mergeSharedIndex(filepath.Join(filepath.Dir(name), file.Name()), entries, bitmaps)
		}
	}
	return entries, nil
}

// decodeEntries does not mind what follows the entries. go-git refuses the extensions of
// a sparse or split index, and the empty checksum of index.skipHash.
func decodeEntries(data []byte) ([]*index.Entry, error) {
	const countOffset = 8
	var decoded index.Index
	err := index.NewDecoder(bytes.NewReader(data)).Decode(&decoded)
	if len(data) >= countOffset+4 && int(binary.BigEndian.Uint32(data[countOffset:])) == len(decoded.Entries) {
		return decoded.Entries, nil
	}
	return nil, err
}

// mergeSharedIndex applies a split index: its first entries have no names and replace
// shared ones, and the others are new.
func mergeSharedIndex(name string, changes []*index.Entry, bitmaps []byte) ([]*index.Entry, error) {
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, errors.Join(errSplitIndex, err)
	}
	shared, err := decodeEntries(data)
	if err != nil {
		return nil, errors.Join(errSplitIndex, err)
	}
	reader := bytes.NewReader(bitmaps)
	deleted, deletedErr := readBitmap(reader, len(shared))
	replaced, replacedErr := readBitmap(reader, len(shared))
	if deletedErr != nil || replacedErr != nil {
		return nil, errSplitIndex
	}
	var merged []*index.Entry
	for i, e := range shared {
		if replaced[i] {
			if len(changes) == 0 {
				return nil, errSplitIndex
			}
			changes[0].Name = e.Name
			e, changes = changes[0], changes[1:]
		}
		if !deleted[i] {
			merged = append(merged, e)
		}
	}
	return append(merged, changes...), nil
}

// readBitmap returns the first size bits of an EWAH bitmap. In it, a marker word stands for
// a run of words whose bits are all alike, and counts the literal words that follow it.
func readBitmap(r *bytes.Reader, size int) ([]bool, error) {
	var header struct{ Bits, Words uint32 }
	if err := binary.Read(r, binary.BigEndian, &header); err != nil || int64(header.Words) > int64(r.Len()) {
		return nil, errSplitIndex
	}
	words := make([]uint64, header.Words)
	var lastMarker uint32
	if err := errors.Join(binary.Read(r, binary.BigEndian, words), binary.Read(r, binary.BigEndian, &lastMarker)); err != nil {
		return nil, err
	}
	bits := make([]bool, size)
	at := 0
	put := func(word uint64) {
		for i := 0; i < 64 && at < size; i++ {
			bits[at] = word>>i&1 == 1
			at++
		}
	}
	var literals uint64
	for _, word := range words {
		if literals > 0 {
			put(word)
			literals--
			continue
		}
		for run := uint32(word >> 1); run > 0 && at < size; run-- {
			put(-(word & 1))
		}
		literals = word >> 33
	}
	return bits, nil
}
