package git

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/go-git/go-billy/v5"
	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
)

// packIndexHeader starts an index of version 2, the only one that go-git reads.
var packIndexHeader = []byte("\xfftOc\x00\x00\x00\x02")

// objectFS shows go-git all of a repository's objects as one plain objects folder.
// By itself go-git finds only packs named pack-CHECKSUM, stops at any pack without
// an index, and misreads a relative alternate.
type objectFS struct {
	billy.Filesystem
	// dirs is the repository's own objects folder, then its alternates.
	dirs []string
	// packs leads from the name that go-git expects to the file on disk.
	packs   map[string]string
	listing []fs.FileInfo
	// skipped says why some objects cannot be read.
	skipped error
}

func newObjectFS(base billy.Filesystem, dir string) *objectFS {
	o := &objectFS{Filesystem: base, packs: map[string]string{}}
	for _, name := range []string{"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES"} {
		if os.Getenv(name) != "" {
			o.skipped = fmt.Errorf("a Git object is missing, and jobctl does not read %s; list that folder in objects/info/alternates", name)
		}
	}
	o.addDir(dir)
	return o
}

func (o *objectFS) addDir(dir string) {
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	} else if len(o.dirs) > 0 {
		o.skipped = fmt.Errorf("objects/info/alternates names %s, which cannot be read; make that folder available", dir)
	}
	if slices.Contains(o.dirs, dir) {
		return
	}
	o.dirs = append(o.dirs, dir)
	files, _ := os.ReadDir(filepath.Join(dir, "pack")) // there may be none
	for _, file := range files {
		if stem, ok := strings.CutSuffix(file.Name(), ".pack"); ok {
			o.addPack(filepath.Join(dir, "pack", stem))
		}
	}
	alternates, _ := os.ReadFile(filepath.Join(dir, "info", "alternates"))
	for line := range strings.Lines(string(alternates)) {
		line = strings.TrimRight(line, "\r\n")
		if line == "" || line[0] == '#' {
			continue
		}
		if unquoted, err := strconv.Unquote(line); err == nil {
			line = unquoted
		}
		if !filepath.IsAbs(line) {
			line = filepath.Join(dir, line)
		}
		o.addDir(line)
	}
}

func (o *objectFS) addPack(stem string) {
	checksum, err := packChecksum(stem + ".idx")
	if errors.Is(err, fs.ErrNotExist) {
		return // Git is still writing the pack, or is removing it
	}
	if err != nil {
		o.skipped = fmt.Errorf("%s.idx cannot be read (%w); run `git -c pack.indexVersion=2 repack -ad`", stem, err)
		return
	}
	name := filepath.Join("pack", "pack-"+checksum.String())
	info, err := os.Stat(stem + ".pack")
	if err != nil || o.packs[name+".pack"] != "" {
		return
	}
	o.packs[name+".pack"], o.packs[name+".idx"] = stem+".pack", stem+".idx"
	o.listing = append(o.listing, renamedInfo{info, filepath.Base(name) + ".pack"})
}

// packChecksum reads a pack's checksum, which stands before the index's own at its end.
func packChecksum(indexFile string) (checksum plumbing.Hash, err error) {
	file, err := os.Open(indexFile)
	if err != nil {
		return checksum, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return checksum, err
	}
	header := make([]byte, len(packIndexHeader))
	if _, err := file.ReadAt(header, 0); err != nil || !bytes.Equal(header, packIndexHeader) {
		return checksum, errors.New("it is not a pack index of version 2")
	}
	_, err = file.ReadAt(checksum[:], info.Size()-2*int64(len(checksum)))
	return checksum, err
}

func inObjects(name string) (string, bool) {
	rest, err := filepath.Rel("objects", name)
	return rest, err == nil && filepath.IsLocal(rest)
}

func (o *objectFS) Open(name string) (billy.File, error) {
	rest, ok := inObjects(name)
	if !ok {
		return o.Filesystem.Open(name)
	}
	for _, place := range o.places(rest) {
		if file, err := osfs.Default.Open(place); err == nil {
			return renamedFile{file, name}, nil
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
}

// places lists where a path inside the objects folder may be on disk.
func (o *objectFS) places(name string) []string {
	if pack, ok := o.packs[name]; ok {
		return []string{pack}
	}
	if name == filepath.Join("info", "alternates") {
		return nil // they have been followed
	}
	var places []string
	for _, dir := range o.dirs {
		places = append(places, filepath.Join(dir, name))
	}
	return places
}

func (o *objectFS) ReadDir(name string) ([]fs.FileInfo, error) {
	rest, ok := inObjects(name)
	if !ok {
		return o.Filesystem.ReadDir(name)
	}
	if rest == "pack" {
		return o.listing, nil
	}
	var all []fs.FileInfo
	for _, place := range o.places(rest) {
		files, _ := osfs.Default.ReadDir(place) // not every alternate has every folder
		all = append(all, files...)
	}
	return all, nil
}

type renamedInfo struct {
	fs.FileInfo
	name string
}

func (i renamedInfo) Name() string { return i.name }

// renamedFile keeps the name that was asked for, by which go-git opens a pack again.
type renamedFile struct {
	billy.File
	name string
}

func (f renamedFile) Name() string { return f.name }
