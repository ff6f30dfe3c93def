package syncer

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/job/decide"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/lab"
	"github.com/jobctl/jobctl/internal/source"
	"github.com/jobctl/jobctl/internal/source/git"
)

func TestMain(m *testing.M) { lab.Main(m) }

func load(s *git.Snapshot) (diff.Source, error) {
	if _, err := fs.Stat(s.FS, "unloadable"); err == nil {
		return diff.Source{}, errors.New("unloadable")
	}
	loaded, err := source.Options{}.Load(s)
	return diff.Source(loaded), err
}

// behind reports whether the revision leaves alone a job that was applied from a commit.
func behind(r *revision, commit string, at time.Time) bool {
	seen := record.Commit{ID: commit, Time: at.Unix()}
	return source.NewGoals(source.Source(r.source), decide.Goal{}).BehindRecord(record.Record{Seen: seen}) != ""
}

// alone is the head of a daemon that has no other beside it.
func alone(context.Context, diff.Source, *git.Snapshot, bool) ([]string, bool, error) {
	return nil, false, nil
}

func follow(t *testing.T, repo *lab.Repo, ref string) *follower {
	f := newFollower(Options{Git: git.Options{Repo: repo.Origin, Ref: ref}, Load: load, Interval: time.Hour}, alone)
	t.Cleanup(func() { f.current.close() })
	return f
}

func pushed(repo *lab.Repo) string {
	defer repo.Push()
	return repo.Commit("Change something")
}

func TestTheLastGoodCommitStaysCurrent(t *testing.T) {
	t.Parallel()
	repo := lab.NewRepo(t)
	f := follow(t, repo, "main")
	if p := f.poll(t.Context()); p.fetchErr == nil || p.revision != nil {
		t.Errorf("before the first push: %+v", p)
	}
	pushed(repo)
	good := f.poll(t.Context()).revision
	if p := f.poll(t.Context()); good == nil || p.revision != good || p.rejudge {
		t.Errorf("an unchanged commit was loaded again: %+v", p)
	}
	repo.Write("unloadable", "")
	bad := pushed(repo)
	if p := f.poll(t.Context()); !strings.Contains(errorText(p.loadErr), bad[:7]) || p.revision != good {
		t.Errorf("after a commit that does not load: %+v", p)
	}
	lab.Must(t, os.RemoveAll(repo.Origin))
	if p := f.poll(t.Context()); p.fetchErr == nil || p.revision != good {
		t.Errorf("without Git: %+v", p)
	}
}

func TestAStartOnBrokenSettingsTakesTheLastCommitThatLoads(t *testing.T) {
	t.Parallel()
	repo := lab.NewRepo(t)
	first, good := pushed(repo), pushed(repo)
	repo.Write("jobctl.hcl", "project = ")
	pushed(repo)
	bad := pushed(repo)
	f := follow(t, repo, "main")
	for range 2 {
		p := f.poll(t.Context())
		if !strings.Contains(errorText(p.loadErr), bad[:7]) || p.revision == nil || p.revision.source.Commit != good {
			t.Fatalf("got %+v", p)
		}
	}
	if behind(f.current, first, time.Time{}) || !behind(f.current, "", time.Time{}) {
		t.Error("it must look after the jobs that were applied, and create no other")
	}

	// Any other error may be the daemon's own flags, which an older commit must not excuse.
	repo.Remove("jobctl.hcl")
	repo.Write("unloadable", "")
	pushed(repo)
	if p := follow(t, repo, "main").poll(t.Context()); p.loadErr == nil || p.revision != nil {
		t.Errorf("got %+v", p)
	}
}

func TestAConfirmedTipOverrulesOnlyWhatItsRepositoryHad(t *testing.T) {
	t.Parallel()
	repo := lab.NewRepo(t)
	// A broken file makes each poll load the commit again.
	repo.Write("web.nomad.hcl", `job "web" {`)
	first, second := pushed(repo), pushed(repo)
	f := follow(t, repo, "main")
	older := func(commit string) bool { return behind(f.current, commit, time.Now().AddDate(1, 0, 0)) }
	f.poll(t.Context())
	if older(first) || older(second) || len(f.wakeups) > 0 {
		t.Error("an ancestor or the commit itself needs no fetch")
	}

	elsewhere := repo.Commit("Applied by hand, and never pushed")
	if !older(elsewhere) || len(f.wakeups) == 0 {
		t.Error("an unexpected commit must count as newer, and cause a fetch")
	}
	if f.poll(t.Context()); !older(elsewhere) {
		t.Error("the repository may be a mirror that has yet to get that commit")
	}

	repo.Git("reset", "--hard", first)
	repo.Push()
	if f.poll(t.Context()); f.current.source.Commit != first || older(second) {
		t.Error("a force-push must win at once")
	}
}

func TestAPinnedCommitIsOlderThanItsDescendants(t *testing.T) {
	t.Parallel()
	repo := lab.NewRepo(t)
	first, second := pushed(repo), pushed(repo)
	f := follow(t, repo, first)
	for range 2 {
		if !behind(f.poll(t.Context()).revision, second, time.Time{}) || len(f.wakeups) > 0 {
			t.Error("a pinned commit would undo a newer one")
		}
	}
}

func TestABurstBecomesOneFetch(t *testing.T) {
	t.Parallel()
	repo := lab.NewRepo(t)
	pushed(repo)
	synctest.Test(t, func(t *testing.T) {
		f := follow(t, repo, "main")
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		go f.run(ctx)
		<-f.polls
		for range 30 {
			time.Sleep(burstGap / 2)
			f.wake()
		}
		last := time.Now()
		if first := <-f.polls; first.started.Sub(last) != burstGap {
			t.Errorf("fetched %v after the last wake-up", first.started.Sub(last))
		}
		if next := <-f.polls; next.started.Sub(last) < f.o.Interval {
			t.Errorf("fetched again after %v", next.started.Sub(last))
		}
	})
}
