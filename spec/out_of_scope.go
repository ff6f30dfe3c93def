package spec

import (
	"io/fs"
	"strings"

	"github.com/jobctl/jobctl/internal/loaded"
	"github.com/jobctl/jobctl/spec/internal/discover"
	"github.com/jobctl/jobctl/spec/internal/syntax"
	"github.com/jobctl/jobctl/spec/internal/tree"
)

// outOfScope lists the files that include or exclude hides.
func outOfScope(t *tree.Tree, passedOver []PassedOver) (files []loaded.File) {
	for _, skipped := range passedOver {
		if !strings.HasSuffix(skipped.Reason, " in "+discover.SettingsFile) {
			continue
		}
		names, unread := filesUnder(t, skipped.File)
		for _, folder := range unread {
			files = append(files, loaded.File{Name: folder, Unread: true})
		}
		for _, name := range names {
			file := loaded.File{Name: name}
			if id, ok := discover.InstanceName(name); ok {
				file.IDs, file.Instance = []string{id}, true
			} else if discover.MayHoldJob(name) {
				src, _ := t.Read(name, syntax.MaxFileSize) // one that cannot be read has only its name
				file.IDs = discover.GuessIDs(src)
			}
			files = append(files, file)
		}
	}
	return files
}

// filesUnder lists the files that Git does not ignore, and the folders that cannot be listed.
func filesUnder(t *tree.Tree, root string) (names, unread []string) {
	_ = fs.WalkDir(t.FS, root, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			unread = append(unread, name)
		}
		if err != nil || name == "." {
			return nil //nolint:nilerr // the other folders are still listed
		}
		skipped := tree.IsGitDir(entry.Name()) || (t.Ignored != nil && t.Ignored(name, entry.IsDir()))
		if skipped && entry.IsDir() {
			return fs.SkipDir
		}
		if !skipped && !entry.IsDir() {
			names = append(names, name)
		}
		return nil
	})
	return names, unread
}
