package source

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/jobctl/jobctl/internal/object"
	"github.com/jobctl/jobctl/internal/object/variable"
	"github.com/jobctl/jobctl/internal/object/volume"
	"github.com/jobctl/jobctl/internal/source/git"
)

// commitHash starts the Hash of a Variable or a CSI volume whose file has secrets in the clear. They could
// be guessed from any digest of the file, so the Hash names a commit that has them, and only who can read
// the repository can compare them.
const commitHash = "at:"

// WithCommitHashes returns the objects with such a Hash for each of those that is
// committed. It is the recorded one if the secrets are still those of that commit.
func (g *Goals) WithCommitHashes(objects []*object.Object, records map[object.Key]object.Record) []*object.Object {
	if !g.hasAncestry() || g.Commit.ID == "" {
		return objects
	}
	all := slices.Clone(objects)
	byCommit := map[string][]int{}
	for i, o := range objects {
		if o.Hash == "" || volume.HoldsSecrets(o) {
			commit := strings.TrimPrefix(records[o.Key].Hash, commitHash)
			byCommit[commit] = append(byCommit[commit], i)
		}
	}
	if len(byCommit) == 0 {
		return objects
	}
	snapshot := g.source.Ancestry.snapshot
	head, err := snapshot.At(snapshot.Commit)
	if err != nil {
		return objects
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

// Edition returns the object.Planned.Edition of a declared object, which is the same in every commit that has it.
func Edition(o *object.Object) string {
	switch {
	case volume.HoldsSecrets(o):
		return volume.SecretDigest(o)
	case o.Hash == "" || strings.HasPrefix(o.Hash, commitHash):
		return object.Digest(fmt.Appendf(nil, "%q", variable.Items(o)))
	}
	return o.Hash
}

func withCommitHash(o *object.Object, recorded, head *git.Snapshot) *object.Object {
	hashed := *o
	same, known := compareWithCommit(o, recorded)
	if same {
		hashed.Hash = commitHash + recorded.Commit
	} else if committed, _ := compareWithCommit(o, head); committed {
		hashed.Hash, hashed.Incomparable = commitHash+head.Commit, !known
	}
	return &hashed
}

// compareWithCommit reports whether a commit has the same secrets, and whether its file has that object at all.
func compareWithCommit(o *object.Object, commit *git.Snapshot) (same, known bool) {
	if commit == nil {
		return false, false
	}
	data, err := fs.ReadFile(commit.FS, o.File)
	if err != nil {
		return false, false
	}
	parse := variable.Parse
	if o.Kind == object.Volume {
		parse = volume.Parse
	}
	then, err := parse(object.File{Name: o.File, Data: bytes.TrimPrefix(data, []byte("\ufeff")), Namespace: o.Namespace})
	if err != nil || then.Key != o.Key {
		return false, false
	}
	if o.Kind == object.Volume {
		return volume.Same(then, o), true
	}
	return maps.Equal(variable.Items(then), variable.Items(o)), true
}
