package compare

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/text/redact"
)

// Changes lists the changes from live, a job as a server returns it, to desired,
// a spec or another stored job. Either may be nil. A block that comes or goes is
// listed without its defaults. r masks the secrets on both sides.
//
// Job meta whose key starts with jobctl_ never differs. Neither does the order
// of blocks where Nomad gives it no meaning, as with groups and constraints.
func Changes(live, desired *api.Job, r *redact.Redactor) []Change {
	l, d := normalPair(live, desired)
	if l != nil && d != nil && same(l, d) {
		return nil
	}
	differences := differencesOf(l, d)
	r = r.With(live, desired)
	changes := make([]Change, len(differences))
	for i, difference := range differences {
		changes[i] = difference.change(r)
	}
	return changes
}

// Equal reports whether Compare would find no change. It takes the server to
// have Nomad's own defaults; see AsStored for one that does not.
func Equal(live, desired *api.Job) bool {
	if live == nil || desired == nil {
		return live == desired
	}
	return same(normalPair(live, desired))
}

// Fingerprint identifies the spec of a stored job: versions that share one
// differ only by a scale, a stop, a revert or a tag. It counts jobctl_ meta.
// It may change with any release of jobctl, so it is not for storing.
func Fingerprint(stored *api.Job) string {
	if stored == nil {
		return ""
	}
	j := normal(stored)
	j.Stop = nil
	enableScaling(j)
	for _, g := range j.TaskGroups {
		g.Count = nil
	}
	sum := sha256.Sum256(appendNode(nil, tree(j)))
	return hex.EncodeToString(sum[:])
}

func appendNode(out []byte, n node) []byte {
	for _, s := range []string{n.name, n.label, n.value} {
		out = append(binary.AppendUvarint(out, uint64(len(s))), s...)
	}
	out = binary.AppendUvarint(append(out, byte(n.shape)), uint64(len(n.children)))
	for _, child := range n.children {
		out = appendNode(out, child)
	}
	return out
}
