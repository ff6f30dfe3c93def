package syncer

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/cluster/nomad"
	jobs "github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/policy"
	"github.com/jobctl/jobctl/internal/source/git"
	"github.com/jobctl/jobctl/internal/syncer/notify"
)

const headTimeout = 10 * time.Second

// sharedHead keeps a project's policy.Agreement in a Nomad Variable. A daemon writes its
// commit there before it applies it, so whoever finds that commit in the ledger can
// tell that another daemon follows it.
type sharedHead struct {
	o      Options
	client *nomad.Client
	// seen is the head at the last look, and agreed the last one that was this daemon's tip.
	seen, agreed string
	// replaced holds the heads of other daemons that this one has replaced.
	replaced map[replacement]bool
}

type replacement struct{ head, tip string }

func newSharedHead(o Options) *sharedHead {
	return &sharedHead{o: o, client: nomad.New(o.Nomad), replaced: map[replacement]bool{}}
}

// follow offers a commit as the head, and returns the commits that it is behind. fresh says
// that it was fetched after the last call. unsure says that another fetch may change the answer.
func (s *sharedHead) follow(ctx context.Context, source diff.Source, snapshot *git.Snapshot, fresh bool) (newer []string, unsure bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, headTimeout)
	defer cancel()
	path := headPath(source)
	for {
		head, index, err := s.load(ctx, path)
		if err != nil {
			return nil, false, unlessForbidden(err)
		}
		order, attempt := snapshot.Order(head.Commit()), replacement{head.Commit(), source.Commit}
		known := head.Commit() == s.seen
		next := head.Follow(policy.Offer{
			Repo: notify.Digest(cmp.Or(s.o.Git.Repo, s.o.Git.Dir)), Commit: source.Commit, Time: source.Time.Unix(),
			Descendant: order == policy.NewerCommit, Ancestor: order == policy.OlderCommit,
			Fresh: fresh && known, Contested: s.replaced[attempt], AllowOlder: s.o.Plan.AllowOlder,
		})
		if next.Commit() != source.Commit {
			s.seen = head.Commit()
			return newerHeads(head, snapshot), fresh && !known, nil
		}
		if !s.o.DryRun && !reflect.DeepEqual(next, head) {
			won, err := s.swap(ctx, path, next, index)
			if err != nil {
				return nil, false, unlessForbidden(err)
			}
			if !won {
				continue
			}
			if order != policy.SameCommit && order != policy.NewerCommit && head.Commit() != s.agreed {
				s.replaced[attempt] = true
			}
		}
		s.seen, s.agreed = source.Commit, source.Commit
		return nil, false, nil
	}
}

// check tells a revision of the heads that have come after it since the last poll. Each run
// begins with it, since the ledger cannot show that an ancestor was applied by a force-push.
// Unlike follow, it is safe for concurrent use.
func (s *sharedHead) check(ctx context.Context, r *revision) error {
	head, _, err := s.load(ctx, headPath(r.source))
	if head.Commit() != r.source.Commit && slices.Contains(head.Commits, r.source.Commit) {
		r.fallBehind(head.After(r.source.Commit))
	}
	return unlessForbidden(err)
}

func headPath(source diff.Source) string { return "jobctl/sync/head-" + notify.Digest(owner(source)) }

// newerHeads returns the heads that a commit must not undo.
func newerHeads(head policy.Agreement, snapshot *git.Snapshot) []string {
	after := head.After(snapshot.Commit)
	if slices.Contains(head.Commits, snapshot.Commit) {
		return after
	}
	return slices.DeleteFunc(after, func(commit string) bool { return snapshot.Order(commit) == policy.NewerCommit })
}

// A token that has no right to the Variable gets a daemon that decides alone.
func unlessForbidden(err error) error {
	if errors.Is(err, nomad.ErrForbidden) {
		return nil
	}
	return err
}

func (s *sharedHead) load(ctx context.Context, path string) (head policy.Agreement, index uint64, err error) {
	variable, err := s.client.Variable(ctx, jobs.Scope{}, path)
	if variable == nil || err != nil {
		return head, 0, err
	}
	_ = json.Unmarshal([]byte(variable.Items["head"]), &head) // what cannot be read is replaced
	return head, variable.ModifyIndex, nil
}

func (s *sharedHead) swap(ctx context.Context, path string, head policy.Agreement, index uint64) (won bool, err error) {
	text, err := json.Marshal(head)
	if err != nil {
		return false, err
	}
	_, won, err = s.client.SwapVariable(ctx, jobs.Scope{}, path, api.VariableItems{"format": "1", "head": string(text)}, index)
	return won, err
}
