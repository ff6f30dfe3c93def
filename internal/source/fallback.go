package source

import (
	"github.com/jobctl/jobctl/internal/source/git"
	"github.com/jobctl/jobctl/spec"
)

// brokenCommits bounds the search for a commit whose settings load.
const brokenCommits = 100

// BeforeBrokenSettings returns the nearest first parent of a commit whose jobctl.hcl does not
// load, in which it does. The caller closes it. It is nil if there is none, and if jobctl.hcl
// is sound: an older commit must not excuse a wrong flag, or the wrong cluster.
func BeforeBrokenSettings(tip *git.Snapshot) *git.Snapshot {
	if settingsLoad(tip) {
		return nil
	}
	parents := tip.Parents
	for i := 0; i < brokenCommits && len(parents) > 0; i++ {
		earlier, err := tip.At(parents[0])
		if err != nil || settingsLoad(earlier) {
			return earlier
		}
		parents = earlier.Parents
		_ = earlier.Close()
	}
	return nil
}

func settingsLoad(snapshot *git.Snapshot) bool {
	_, err := spec.Load(snapshot.FS, spec.Options{Dir: snapshot.Dir})
	return err == nil
}
