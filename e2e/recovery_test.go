package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

func waitRegistered(p *project, id, marker string) {
	p.t.Helper()
	lab.Eventually(p.t, "job "+id+" is registered as "+marker, func() bool {
		job := p.cluster.Job(p.t, id)
		return job != nil && job.TaskGroups[0].Tasks[0].Env["VERSION"] == marker
	})
}

// A blocking query sleeps through a restore for five minutes, which is longer than a test waits.
func TestSyncNoticesARestoredSnapshot(t *testing.T) {
	t.Parallel()
	p := projectOn(t, lab.New(t, lab.Options{}))
	nomad := lab.NewRunner(t, p.cluster.Program, t.TempDir(), p.cluster.Env()...)
	web := lab.Job{ID: "web", Count: lab.Zero}
	p.repo.WriteJob(web)
	d := p.sync()
	d.waitSynced("web")
	nomad.Run("operator", "snapshot", "save", "saved").Want(0)

	// This restore changes the ledger alone.
	p.run("suspend", "web").Want(exitDone)
	d.waitIdle("web", "suspended")
	nomad.Run("operator", "snapshot", "restore", "saved").Want(0)
	d.waitIdle("web", "^healthy synced")

	d.push(web.At("v2"))
	waitRegistered(p, "web", "v2")
	d.waitSynced("web")
	nomad.Run("operator", "snapshot", "restore", "saved").Want(0)
	waitRegistered(p, "web", "v2")
	d.waitSynced("web")
}

// expiredToken returns a management token whose time is over.
func expiredToken(t *testing.T, c *lab.Cluster) string {
	t.Helper()
	token, _, err := c.API.ACLTokens().Create(&api.ACLToken{Type: "management", ExpirationTTL: time.Second}, nil)
	lab.Must(t, err)
	lab.Eventually(t, "the token has expired", func() bool {
		_, _, err := c.API.Jobs().List(&api.QueryOptions{AuthToken: token.SecretID})
		return err != nil
	})
	return token.SecretID
}

func TestSyncCostsNoMoreAfterItsTokenHasExpiredOnce(t *testing.T) {
	t.Parallel()
	p := projectOn(t, lab.New(t, lab.Options{ACL: true, ServerHCL: `acl { token_min_expiration_ttl = "1s" }`}))
	proxy, tokenFile := p.proxy(), filepath.Join(t.TempDir(), "token")
	useToken := func(token string) {
		lab.Must(t, os.WriteFile(tokenFile+".new", []byte(token), 0o600))
		lab.Must(t, os.Rename(tokenFile+".new", tokenFile))
	}
	useToken(p.cluster.Token)
	web, pushes := lab.Job{ID: "web", Count: lab.Zero}, 0
	p.repo.WriteJob(web)
	// A plan of a few jobs reads each of them anyway.
	all := []string{"web", "other1", "other2", "other3", "other4", "other5", "other6"}
	for _, id := range all[1:] {
		p.repo.WriteJob(lab.Job{ID: id, Count: lab.Zero})
	}
	d := p.sync("--token-file", tokenFile)
	d.waitSynced(all...)
	// Sync may still be catching up, so the first push is allowed to cost more.
	pushLeavesOthersAlone := func() error {
		pushes++
		next := web.At(fmt.Sprint("push", pushes))
		proxy.Reset()
		d.push(next)
		waitRegistered(p, "web", next.Version)
		d.waitSynced(all...)
		if reads := proxy.Matching(lab.Route("/v1/job/other")); len(reads) > 0 {
			return fmt.Errorf("a push of one job read another: %v", reads)
		}
		return nil
	}
	lab.Until(t, pushLeavesOthersAlone)

	listsAllocations := func(blocking bool) bool {
		return slices.ContainsFunc(proxy.Matching(lab.Route("GET /v1/allocations")), func(r lab.Request) bool {
			return r.Query.Has("filter") && r.Query.Has("index") == blocking
		})
	}
	useToken(expiredToken(t, p.cluster))
	proxy.Reset()
	// The queries that began under the good token must not outlive it.
	proxy.Inject(lab.Fault{Match: func(r lab.Request) bool { return r.Query.Has("index") }, Cut: true})
	proxy.CutConnections()
	lab.Eventually(t, "sync is not ready, and was refused the allocations", func() bool {
		code, _ := d.get("/readyz")
		return code != http.StatusOK && listsAllocations(false)
	})
	proxy.Reset()
	useToken(p.cluster.Token)
	lab.Eventually(t, "sync follows the allocations again", func() bool { return listsAllocations(true) })
	lab.Until(t, pushLeavesOthersAlone)
}

func TestAProxysNotFoundIsAnErrorAndThePruneStillHappens(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	proxy := p.proxy()
	p.apply(lab.Job{ID: "web", Count: lab.Zero}, lab.Job{ID: "old", Count: lab.Zero}).Want(exitDone)
	p.repo.Remove("old.nomad.hcl")
	p.repo.Commit("Remove old")
	untouched := p.untouched("old")
	// The plan reads each once, and the run again.
	for _, fault := range []lab.Fault{
		{Match: lab.Route("GET /v1/job/old$")},
		{Match: lab.Route("GET /v1/job/old$"), Skip: 1},
		{Match: lab.Route("GET /v1/var/jobctl/records$")},
	} {
		proxy.Reset()
		fault.Status = http.StatusNotFound
		proxy.Inject(fault)
		p.run("apply", "--prune").Want(exitError).Says("404").Omits("gone from Nomad")
		untouched()
	}
	proxy.Reset()
	p.run("apply", "--prune").Want(exitDone)
	if job := p.cluster.Job(t, "old"); job != nil && !*job.Stop {
		t.Error("the job was not pruned")
	}
}
