// Package tree reads a repository without ever leaving it: not by "..", an
// absolute path or a symlink, and not into .git.
package tree
