package lab

import (
	"os"
	"path/filepath"
	"testing"
)

// A Flag is a file that steers running tasks: give its Path to a [Job]'s
// CrashWhile, LingerWhile or the like.
type Flag struct {
	Path string
	t    testing.TB
}

// NewFlag returns a flag that is not set.
func NewFlag(t testing.TB) Flag { return Flag{filepath.Join(t.TempDir(), "flag"), t} }

// Set creates the file.
func (f Flag) Set() Flag {
	f.t.Helper()
	Must(f.t, os.WriteFile(f.Path, nil, 0o644))
	return f
}

// Clear removes the file.
func (f Flag) Clear() {
	f.t.Helper()
	Must(f.t, os.RemoveAll(f.Path))
}
