package source

import (
	"bytes"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/jobctl/jobctl/internal/object"
	"github.com/jobctl/jobctl/internal/object/variable"
	"github.com/jobctl/jobctl/internal/source/git"
)

// commitHash starts the Hash of a Variable whose file is in the clear. Its values could be guessed
// from any digest of the file, so the Hash names a commit that has them, and only who can read
// the repository can compare them.
const commitHash = "at:"

// WithCommitHashes returns the Variables with a Hash for each that is in the clear and
// committed. It is the recorded one if the items are still those of that commit.
func (g *Goals) WithCommitHashes(variables []*object.Object, records map[object.Key]object.Record) []*object.Object {
	if !g.hasAncestry() || g.Commit.ID == "" {
		return variables
	}
	all := slices.Clone(variables)
	byCommit := map[string][]int{}
	for i, o := range variables {
		if o.Hash == "" {
			commit := strings.TrimPrefix(records[o.Key].Hash, commitHash)
			byCommit[commit] = append(byCommit[commit], i)
		}
	}
	if len(byCommit) == 0 {
		return variables
	}
	snapshot := g.source.Ancestry.snapshot
	head, err := snapshot.At(snapshot.Commit)
	if err != nil {
		return variables
	}
	defer head.Close()
	for commit, indexes := range byCommit {
		recorded, _ := snapshot.At(commit) // nil if the clone lacks it
		for _, i := range indexes {
			all[i] = withCommitHash(all[i], recorded, head)
		}
		if recorded != nil {
			_ = recorded.Close()
		}
	}
	return all
}

func withCommitHash(o *object.Object, recorded, head *git.Snapshot) *object.Object {
	hashed := *o
	same, known := compareVariable(o, recorded)
	if same {
		hashed.Hash = commitHash + recorded.Commit
	} else if committed, _ := compareVariable(o, head); committed {
		hashed.Hash, hashed.Incomparable = commitHash+head.Commit, !known
	}
	return &hashed
}

// compareVariable reports whether a commit has the same items, and whether its file has that Variable at all.
func compareVariable(o *object.Object, commit *git.Snapshot) (same, known bool) {
	if commit == nil {
		return false, false
	}
	data, err := fs.ReadFile(commit.FS, o.File)
	if err != nil {
		return false, false
	}
	then, err := variable.Parse(object.File{Name: o.File, Data: bytes.TrimPrefix(data, []byte("\ufeff")), Namespace: o.Namespace})
	if err != nil || then.Key != o.Key {
		return false, false
	}
	return maps.Equal(variable.Items(then), variable.Items(o)), true
}
