package git

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// findRepository returns the nearest repository at or above dir: the root of
// its working tree and its Git folder, which are equal if it is bare. Both are
// "" if there is none.
func findRepository(dir string) (root, gitDir string, err error) {
	for {
		gitDir, err := gitDirOf(dir)
		if err != nil || gitDir != "" {
			return dir, gitDir, err
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return "", "", nil
		}
		dir = parent
	}
}

// gitDirOf returns the Git folder of the repository whose root is dir, or "".
func gitDirOf(dir string) (string, error) {
	dotGit := filepath.Join(dir, ".git")
	if info, err := os.Stat(dotGit); err == nil && info.Mode().IsRegular() {
		target, err := readPointer(dotGit, "gitdir:")
		if err == nil && !exists(target, "HEAD") {
			err = fmt.Errorf("%s points to %s, which is not a Git folder; make that folder available, or run `git worktree repair`", dotGit, target)
		}
		return target, err
	}
	if exists(dotGit, "HEAD") {
		return dotGit, nil
	}
	if exists(dir, "HEAD") && exists(dir, "objects") && exists(dir, "refs") {
		return dir, nil
	}
	return "", nil
}

// readPointer reads a file that holds a path, which may be relative to it.
func readPointer(file, prefix string) (string, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return "", err
	}
	target := strings.TrimSpace(strings.TrimPrefix(string(data), prefix))
	if filepath.IsAbs(target) {
		return target, nil
	}
	return filepath.Join(filepath.Dir(file), target), nil
}

func exists(dir, name string) bool {
	_, err := os.Lstat(filepath.Join(dir, name))
	return err == nil
}
