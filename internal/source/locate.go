package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/jobctl/jobctl/internal/source/git"
)

// SettingsFile marks a project's folder.
const SettingsFile = "jobctl.hcl"

// located reports whether a flag says where the project is.
func (o Options) located() bool { return o.Git.Dir != "" || o.Git.Path != "" || o.Git.Repo != "" }

// Locate returns the project's files. Unless a flag says where they are, it looks
// around the first PATH if that lies outside the current repository, and then
// upwards for jobctl.hcl, without which the jobs would get other values.
func (o Options) Locate(ctx context.Context) (*git.Snapshot, error) {
	where := o.Git
	snapshot, err := git.Open(ctx, where)
	if err != nil || o.located() {
		return snapshot, err
	}
	if len(o.Paths) > 0 && snapshot.Root != "" {
		if _, inside := pathWithin(snapshot.Root, o.Paths[0]); !inside {
			_ = snapshot.Close()
			if where.Dir, err = folderOf(o.Paths[0]); err != nil {
				return nil, err
			}
			if snapshot, err = git.Open(ctx, where); err != nil {
				return nil, err
			}
		}
	}
	where.Path = settingsAbove(snapshot)
	if where.Path == "" {
		return snapshot, nil
	}
	_ = snapshot.Close()
	start := snapshot.Dir
	if snapshot, err = git.Open(ctx, where); err != nil {
		return nil, err
	}
	snapshot.Start = start
	return snapshot, nil
}

// settingsAbove returns the way up to the nearest jobctl.hcl, or "" if there is none to go.
func settingsAbove(snapshot *git.Snapshot) string {
	for dir, up := snapshot.Dir, ""; ; dir, up = path.Dir(dir), path.Join(up, "..") {
		if _, err := fs.Stat(snapshot.FS, path.Join(dir, SettingsFile)); err == nil {
			return up
		}
		if dir == "." {
			return ""
		}
	}
}

func folderOf(name string) (string, error) {
	info, err := os.Stat(name)
	if err != nil || info.IsDir() {
		return name, err
	}
	return filepath.Dir(name), nil
}

// pathWithin turns a path on disk into one that starts at root, which has no symlinks.
func pathWithin(root, name string) (string, bool) {
	abs, err := filepath.Abs(name)
	if err != nil {
		return "", false
	}
	// The last element stays as it is: a linked jobspec is known by the link's name.
	if dir, err := filepath.EvalSymlinks(filepath.Dir(abs)); err == nil {
		abs = filepath.Join(dir, filepath.Base(abs))
	}
	if target, err := filepath.EvalSymlinks(abs); err == nil && target == root {
		return ".", true
	}
	relative, err := filepath.Rel(root, abs)
	return filepath.ToSlash(relative), err == nil && filepath.IsLocal(relative)
}

// selection turns the PATH arguments into paths of the snapshot.
func (o Options) selection(snapshot *git.Snapshot) ([]string, error) {
	if snapshot.Start != "" && len(o.Paths) == 0 {
		return []string{snapshot.Start}, nil
	}
	var selected []string
	for _, name := range o.Paths {
		// A name starts at the project's folder or, as a shell completes it, at the current one.
		found := path.Join(cmp.Or(snapshot.Start, snapshot.Dir), filepath.ToSlash(name))
		inside := !filepath.IsAbs(name) && fs.ValidPath(found)
		if snapshot.Root != "" && (o.Git.Path == "" || !inside || !exists(snapshot.FS, found)) {
			found, inside = pathWithin(snapshot.Root, o.onDisk(name))
		}
		if !inside {
			return nil, fmt.Errorf("%s is outside the project; name the project's folder with -C", name)
		}
		if !exists(snapshot.FS, found) {
			return nil, fmt.Errorf("there is no file or folder %s; to choose jobs by name, use --job", name)
		}
		selected = append(selected, found)
	}
	return selected, nil
}

func exists(files fs.FS, name string) bool {
	_, err := fs.Lstat(files, name)
	return !errors.Is(err, fs.ErrNotExist)
}

// LikelyProject keeps a command that only may use a project from searching a
// whole disk, or a home folder, for one.
func (o Options) LikelyProject(snapshot *git.Snapshot) bool {
	if o.Insisted() || snapshot.Commit != "" || exists(snapshot.FS, path.Join(snapshot.Dir, SettingsFile)) {
		return true
	}
	if home, _ := os.UserHomeDir(); snapshot.Root == home || snapshot.Root == filepath.Dir(snapshot.Root) {
		return false
	}
	return slices.ContainsFunc([]string{"*", "*/*", "*/*/*"}, func(pattern string) bool {
		names, _ := fs.Glob(snapshot.FS, path.Join(snapshot.Dir, pattern))
		return slices.ContainsFunc(names, jobspecName.MatchString)
	})
}

var jobspecName = regexp.MustCompile(`(?i)\.(nomad|hcl|job|nomad\.json)$`)

// Insisted reports whether the user asked for a project, so that doing without is no answer.
func (o Options) Insisted() bool {
	return o.located() || o.Git.Ref != "" || o.Target != "" || len(o.Jobs)+len(o.Vars)+len(o.VarFiles) > 0
}
