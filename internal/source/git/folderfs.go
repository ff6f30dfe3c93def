package git

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/go-git/go-billy/v5"
	"github.com/go-git/go-billy/v5/osfs"
)

// folderFS is a Git folder whose symlinks are followed for reading, as Git follows them.
// Tools that share one repository between checkouts link refs and packed-refs.
type folderFS struct{ billy.Filesystem }

func newFolderFS(dir string) folderFS { return folderFS{osfs.New(dir)} }

func (f folderFS) Open(name string) (billy.File, error) {
	if !filepath.IsLocal(name) {
		return nil, billy.ErrCrossedBoundary
	}
	return osfs.Default.Open(filepath.Join(f.Root(), name))
}

func (f folderFS) Stat(name string) (fs.FileInfo, error) {
	return os.Stat(filepath.Join(f.Root(), name))
}

func (f folderFS) ReadDir(name string) ([]fs.FileInfo, error) {
	return osfs.Default.ReadDir(filepath.Join(f.Root(), name))
}
