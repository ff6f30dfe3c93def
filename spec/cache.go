package spec

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"

	"github.com/jobctl/jobctl/spec/internal/tree"
)

// Cache lets Load reuse each job whose file, variables and files read are unchanged
// since the previous Load. It holds the jobs of that Load only. The zero value is
// ready, and is safe for concurrent use.
type Cache struct {
	mu     sync.Mutex
	byFile map[string]cacheEntry
}

type cacheEntry struct {
	inputs inputs
	jobs   []outcome
}

type fingerprint [sha256.Size]byte

// inputs is all that a file's outcome depends on.
type inputs struct {
	sum  fingerprint
	seen tree.Seen
}

// fingerprint sums up the inputs that are known before a file is evaluated.
func (l *loader) fingerprint(src []byte, own []ownFile, base string) (sum fingerprint) {
	if l.opts.Cache == nil {
		return sum
	}
	h := sha256.New()
	fmt.Fprintf(h, "%x %q %q %d:%s", l.values.sum, base, l.config.sensitive, len(src), src)
	for _, f := range own {
		fmt.Fprintf(h, "%q %v %d:%s", f.Name, f.err, len(f.Data), f.Data)
	}
	h.Sum(sum[:0])
	return sum
}

// restore gives u its earlier outcome if the inputs are the same.
func (c *Cache) restore(u *unit, sum fingerprint, files *tree.Files) bool {
	u.inputs.sum = sum
	if c == nil {
		return false
	}
	c.mu.Lock()
	before, ok := c.byFile[u.Name]
	c.mu.Unlock()
	if !ok || before.inputs.sum != sum || !files.Unchanged(before.inputs.seen) {
		return false
	}
	jobs := cloneAll(before.jobs)
	u.inputs, u.outcome, u.more = before.inputs, jobs[0], jobs[1:]
	return true
}

func (c *Cache) replace(units []*unit) {
	if c == nil {
		return
	}
	byFile := make(map[string]cacheEntry, len(units))
	for _, u := range units {
		jobs := append([]outcome{u.outcome}, u.more...)
		if !slices.ContainsFunc(jobs, func(o outcome) bool { return o.spec == nil }) {
			byFile[u.Name] = cacheEntry{u.inputs, cloneAll(jobs)}
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.byFile = byFile
}

// cloneAll copies the parts that the rest of a Load changes.
func cloneAll(jobs []outcome) []outcome {
	jobs = slices.Clone(jobs)
	for i, o := range jobs {
		jobs[i].spec, jobs[i].warnings = new(*o.spec), slices.Clip(o.warnings)
	}
	return jobs
}
