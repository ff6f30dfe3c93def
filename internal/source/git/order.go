package git

import (
	"maps"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/jobctl/jobctl/internal/policy"
)

type history struct {
	repo *repository
	head plumbing.Hash

	mu      sync.Mutex
	ours    *ancestry // kept between questions, so that it is walked once
	answers map[plumbing.Hash]policy.CommitOrder
}

func newHistory(repo *repository, head plumbing.Hash) *history {
	return &history{repo: repo, head: head, ours: newAncestry(head), answers: map[plumbing.Hash]policy.CommitOrder{head: policy.SameCommit}}
}

func (h *history) order(commit string) policy.CommitOrder {
	if !plumbing.IsHash(commit) {
		return policy.UnknownCommit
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
func (h *history) compare(other plumbing.Hash) policy.CommitOrder {
	// A shallow clone names the parents of its oldest commits without having them.
	if _, err := h.repo.commit(other); err != nil && !exists(h.repo.commonDir, "shallow") {
		return policy.UnknownCommit
	}
	theirs := newAncestry(other)
	for {
		switch {
		case h.ours.seen[other]:
			return policy.NewerCommit
		case theirs.seen[h.head]:
			return policy.OlderCommit
		case len(h.ours.queue) > 0 || len(theirs.queue) > 0:
			h.ours.step(h.repo)
			theirs.step(h.repo)
		case maps.Equal(h.ours.missing, theirs.missing):
			// What cannot be seen lies behind both, so it holds neither.
			return policy.DivergedCommit
		default:
			return policy.UnknownCommit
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
