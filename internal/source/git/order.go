package git

import (
	"maps"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
)

// Order is where a snapshot's commit stands relative to another.
type Order int

const (
	// Unknown means that the clone lacks the other commit, or is too shallow to tell.
	Unknown Order = iota
	// Same means that they are one commit.
	Same
	// Older means that the snapshot's commit is an ancestor of the other.
	Older
	// Newer means that the other is an ancestor of the snapshot's commit.
	Newer
	// Diverged means that neither is an ancestor of the other.
	Diverged
)

func (o Order) String() string {
	return [...]string{"unknown", "same", "older", "newer", "diverged"}[o]
}

type history struct {
	repo *repository
	head plumbing.Hash

	mu      sync.Mutex
	ours    *ancestry // kept between questions, so that it is walked once
	answers map[plumbing.Hash]Order
}

func newHistory(repo *repository, head plumbing.Hash) *history {
	return &history{repo: repo, head: head, ours: newAncestry(head), answers: map[plumbing.Hash]Order{head: Same}}
}

func (h *history) order(commit string) Order {
	if !plumbing.IsHash(commit) {
		return Unknown
	}
	other := plumbing.NewHash(commit)
	h.mu.Lock()
	defer h.mu.Unlock()
	answer, ok := h.answers[other]
	if !ok {
		answer = h.compare(other)
		h.answers[other] = answer
	}
	return answer
}

// compare walks back from both commits in turn, so that its cost follows the
// distance between them and not the length of the history.
func (h *history) compare(other plumbing.Hash) Order {
	// A shallow clone names the parents of its oldest commits without having them.
	if _, err := h.repo.commit(other); err != nil && !exists(h.repo.commonDir, "shallow") {
		return Unknown
	}
	theirs := newAncestry(other)
	for {
		switch {
		case h.ours.seen[other]:
			return Newer
		case theirs.seen[h.head]:
			return Older
		case len(h.ours.queue) > 0 || len(theirs.queue) > 0:
			h.ours.step(h.repo)
			theirs.step(h.repo)
		case maps.Equal(h.ours.missing, theirs.missing):
			// What cannot be seen lies behind both, so it holds neither.
			return Diverged
		default:
			return Unknown
		}
	}
}

// ancestry is a breadth-first walk from a commit through its parents.
type ancestry struct {
	queue         []plumbing.Hash
	seen, missing map[plumbing.Hash]bool
}

func newAncestry(from plumbing.Hash) *ancestry {
	return &ancestry{queue: []plumbing.Hash{from}, seen: map[plumbing.Hash]bool{from: true}, missing: map[plumbing.Hash]bool{}}
}

func (a *ancestry) step(repo *repository) {
	if len(a.queue) == 0 {
		return
	}
	hash := a.queue[0]
	a.queue = a.queue[1:]
	commit, err := repo.commit(hash)
	if err != nil {
		a.missing[hash] = true
		return
	}
	for _, parent := range commit.ParentHashes {
		if !a.seen[parent] {
			a.seen[parent] = true
			a.queue = append(a.queue, parent)
		}
	}
}
