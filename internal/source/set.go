package source

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/jobctl/jobctl/internal/source/git"
	"github.com/jobctl/jobctl/spec"
)

// Set works out an edit of the working tree, and writes nothing.
func (o Options) Set(snapshot *git.Snapshot, a spec.Assignment) (*spec.Edit, error) {
	if snapshot.Root == "" {
		return nil, errors.New("set edits a working tree, and this is a commit; run it in a checkout")
	}
	options, err := o.specOptions(snapshot)
	if err != nil {
		return nil, err
	}
	return spec.Set(snapshot.FS, options, a)
}

const editLockRetry = 20 * time.Millisecond

// LockForEdit waits for other edits of the working tree, since of two that read one file the
// later would undo the earlier. It locks the folder itself, which leaves no file behind.
func LockForEdit(ctx context.Context, snapshot *git.Snapshot) (unlock func(), err error) {
	lock := flock.New(snapshot.Root, flock.SetFlag(os.O_RDONLY))
	// Windows and some network file systems cannot lock a folder. That must not stop an edit.
	_, _ = lock.TryLockContext(ctx, editLockRetry)
	unlock = func() { _ = lock.Close() }
	if err := ctx.Err(); err != nil {
		unlock()
		return nil, fmt.Errorf("waiting for another jobctl set: %w", err)
	}
	return unlock, nil
}

// Replace gives files of the working tree new contents. Each is written in full under another
// name before any is renamed, so a full disk or a kill leaves no file half written.
func Replace(snapshot *git.Snapshot, files map[string][]byte) error {
	root, err := os.OpenRoot(snapshot.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	drafts := map[string]string{}
	defer func() {
		for _, draft := range drafts {
			_ = root.Remove(draft)
		}
	}()
	names := slices.Sorted(maps.Keys(files))
	for _, name := range names {
		drafts[name] = path.Join(path.Dir(name), ".jobctl-"+rand.Text()+".tmp")
		if err := writeDraft(root, drafts[name], name, files[name]); err != nil {
			return fmt.Errorf("cannot write %s: %w", name, err)
		}
	}
	for _, name := range names {
		if err := root.Rename(drafts[name], name); err != nil {
			return fmt.Errorf("cannot write %s: %w", name, err)
		}
	}
	return nil
}

// writeDraft gives the draft the mode of the file that it will replace.
func writeDraft(root *os.Root, draft, name string, data []byte) error {
	mode := fs.FileMode(0o666)
	old, err := root.Stat(name)
	if err == nil {
		mode = old.Mode().Perm()
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	file, err := root.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if old != nil {
		err = errors.Join(err, file.Chmod(mode)) // the umask has cut it
	}
	return errors.Join(err, file.Sync(), file.Close())
}
