package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
)

// Options says where the files are. The zero value is the working tree of the
// current folder.
type Options struct {
	// Dir is a folder on disk. It need not be in a repository unless Ref is set.
	// With Repo it is not used.
	Dir string
	// Ref is a branch, a tag or a commit. Without it, Dir's working tree or
	// Repo's HEAD is read.
	Ref string
	// Repo is an HTTPS or SSH URL, or a local path.
	Repo string
	// Path is the project's folder, from the root of Repo or from Dir.
	Path string

	// Token, if set, is asked for the HTTPS token before each fetch.
	Token func() (string, error)
	// Username goes with the token, or names the SSH user.
	Username string
	// SSHKey is a private key file. Without it the SSH agent is asked.
	SSHKey, SSHPassphrase string
	// KnownHosts is a file in OpenSSH's format; the default is OpenSSH's own.
	KnownHosts string
	// CacheDir keeps what was fetched; the default is in the user's cache folder.
	CacheDir string
}

// Open returns the files that opts names, fetching them first if they are remote.
func Open(ctx context.Context, opts Options) (*Snapshot, error) {
	return openFrom(ctx, opts, true)
}

// Cached returns the commit that Open last fetched for opts, with no network.
func Cached(opts Options) (*Snapshot, error) {
	return openFrom(context.Background(), opts, false)
}

// openFrom fetches only if fresh is set.
func openFrom(ctx context.Context, opts Options, fresh bool) (*Snapshot, error) {
	if opts.Repo == "" {
		return openDir(opts)
	}
	from, err := parseRemote(opts.Repo)
	if err != nil {
		return nil, err
	}
	if from.local() {
		return openLocalRemote(from, opts, fresh)
	}
	if !fresh {
		return openCache(from, opts, false)
	}
	tip, warning, err := fetch(ctx, from, opts)
	if err != nil {
		return nil, err
	}
	s, err := openCache(from, opts, tip)
	if err != nil {
		return nil, err
	}
	s.Warning = cmp.Or(warning, s.Warning)
	return s, nil
}

func openDir(opts Options) (*Snapshot, error) {
	dir, err := realPath(opts.Dir)
	if err != nil {
		return nil, err
	}
	root, gitDir, err := findRepository(dir)
	if err != nil {
		return nil, err
	}
	if gitDir == "" && opts.Ref != "" && os.Getenv("GIT_DIR") != "" {
		return nil, errors.New("jobctl does not read GIT_DIR; give that repository with --repo")
	}
	if gitDir == "" && opts.Ref != "" {
		return nil, fmt.Errorf("%s is not in a Git repository, so it has no %q; leave out --ref to read its files", dir, opts.Ref)
	}
	if gitDir == "" {
		return openWorktree(nil, dir, opts.Path)
	}
	repo, err := openRepository(gitDir)
	if err != nil {
		return nil, err
	}
	inside, err := filepath.Rel(root, dir)
	if err != nil {
		return nil, err
	}
	folder := opts.Path
	if !filepath.IsAbs(folder) {
		folder = filepath.Join(inside, folder)
	}
	if opts.Ref == "" && root != gitDir {
		return openWorktree(repo, root, folder)
	}
	return openCommit(repo, opts.Ref, repo.origin(root), folder)
}

func openLocalRemote(from remote, opts Options, fresh bool) (*Snapshot, error) {
	gitDir, err := gitDirOf(from.Path)
	if err != nil {
		return nil, err
	}
	if gitDir == "" {
		return nil, fmt.Errorf("%s is not the root of a Git repository; give the root with --repo and a folder in it with --path", from)
	}
	repo, err := openRepository(gitDir)
	if err != nil {
		return nil, err
	}
	_, named := repo.reference(opts.Ref)
	s, err := openCommit(repo, opts.Ref, from.origin(), opts.Path)
	if err != nil {
		return nil, err
	}
	s.Tip = fresh && named
	return s, nil
}

// realPath makes dir absolute and follows its symlinks, so that the repository
// around it is the one Git would find.
func realPath(dir string) (string, error) {
	abs, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	info, err := os.Stat(abs)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("folder %s does not exist", abs)
	case err != nil:
		return "", err
	case !info.IsDir():
		return "", fmt.Errorf("%s is a file, not a folder", abs)
	}
	return filepath.EvalSymlinks(abs)
}

// enter sets the project's folder, and the name that follows from it.
func (s *Snapshot) enter(files linkFS, from origin, folder string) error {
	folder = path.Clean(filepath.ToSlash(folder))
	if !fs.ValidPath(folder) {
		return fmt.Errorf("folder %q is outside the repository; give --path as a relative path inside it", folder)
	}
	dir, info, err := files.resolve(folder, true)
	switch {
	case errors.Is(err, fs.ErrNotExist) && s.Root == "":
		return fmt.Errorf("commit %.7s has no folder %q; check --path and --ref", s.Commit, folder)
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s has no folder %q; check --path", s.Root, folder)
	case err != nil:
		return fmt.Errorf("folder %q: %w", folder, err)
	case !info.IsDir():
		return fmt.Errorf("%q is a file; --path takes a folder", folder)
	}
	s.FS, s.Dir, s.origin = files, dir, from
	if from.name != "" {
		s.Project = path.Join(from.name, dir)
	}
	if from.alias != from.name {
		s.AliasProject = path.Join(from.alias, dir)
	}
	s.Warning = cmp.Or(s.Warning, from.warning)
	return nil
}
