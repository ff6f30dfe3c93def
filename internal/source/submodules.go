package source

import (
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/loaded"
	"github.com/jobctl/jobctl/internal/source/git"
)

// submoduleThatMayHold returns the one of the unread folders to which a record's file may have moved, or "".
func (g *Goals) submoduleThatMayHold(r record.Record, unread []string) string {
	if len(unread) == 0 || !g.gone(r.File) {
		return ""
	}
	recorded := g.recordedFiles(r.Seen)
	if recorded != nil {
		defer recorded.Close()
	}
	for _, folder := range unread {
		if g.inChangedSubmodule(folder, recorded) {
			return folder
		}
	}
	return ""
}

// inChangedSubmodule holds for any submodule if the clone lacks the recorded commit.
func (g *Goals) inChangedSubmodule(name string, recorded *git.Snapshot) bool {
	if !g.hasAncestry() {
		return false
	}
	pinned := g.source.Ancestry.snapshot.SubmoduleCommit(name)
	return pinned != "" && (recorded == nil || recorded.SubmoduleCommit(name) != pinned)
}

func (g *Goals) unreadOutOfScope() (folders []string) {
	for _, file := range loaded.Of(g.Project).OutOfScope() {
		if file.Unread {
			folders = append(folders, file.Name)
		}
	}
	return folders
}
