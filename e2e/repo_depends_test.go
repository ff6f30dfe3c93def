package e2e

import (
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

func TestRepoDependentWaitsForAMigration(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	p.settings(`rollout "web*" { depends_on = ["migrate"] }`)
	migrating, migration := lab.NewFlag(t).Set(), p.watch("migrate")
	p.repo.CommitJob(lab.Job{ID: "migrate", Type: api.JobTypeBatch, RunWhile: migrating.Path}, lab.Job{ID: "web", Count: lab.Zero})
	p.run("plan").Want(exitDone).Says(`(?i)wait.*migrate`)

	untouched := p.untouched("web")
	apply := p.start("apply")
	migration.WaitFor(lab.Counts{"v1": 1})
	p.staysUntouched(untouched)
	migrating.Clear()
	apply.Wait().Want(exitDone)
	wantRegistered(p, "web", "v1")
}

func TestRepoFailureHoldsBackOnlyItsDependents(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	p.settings("rollout \"web\" { depends_on = [\"migrate\"] }\nrollout \"edge\" { depends_on = [\"web\"] }")
	p.writeIdle("web", "edge", "other")
	p.apply(lab.Job{ID: "migrate", Type: api.JobTypeBatch, Crash: true}).Want(exitFailed).Says(`web +blocked.*migrate`, `edge +blocked`)
	p.wantLive("migrate", "other")

	// Neither a second run nor one narrowed to the dependent gets past the failure.
	p.run("apply").Want(exitFailed)
	if result := p.run("apply", "--job", "web").Says(`migrate`); result.Code == exitDone {
		t.Error("a narrowed run exits 0")
	}
	p.wantLive("migrate", "other")

	p.apply(lab.Job{ID: "migrate", Type: api.JobTypeBatch, Version: "v2"}).Want(exitDone)
	p.wantLive("migrate", "other", "web", "edge")
}

func TestRepoUnpromotedCanaryHoldsBackOnlyItsDependents(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	p.settings(`rollout "web" { depends_on = ["api"] }`)
	backend := lab.Job{ID: "api", Update: lab.Update{Canary: 1}}
	p.apply(backend).Want(exitDone)

	p.writeIdle("web", "other")
	p.apply(backend.At("v2")).Want(exitBlocked).Says(`jobctl promote \S*api`, `web +blocked.*api`)
	p.wantLive("api", "other")

	p.run("promote", "api").Want(exitDone)
	p.run("apply").Want(exitDone)
	p.wantLive("api", "other", "web")
}

func TestRepoCycleIsShown(t *testing.T) {
	t.Parallel()
	p := serverProject(t)
	p.settings("rollout \"a\" { depends_on = [\"b\"] }\nrollout \"b\" { depends_on = [\"a\"] }")
	p.writeIdle("a", "b", "other")
	p.push().Want(exitError).Says(`cycle`, `a (→|->) \S*b (→|->) \S*a`)
	p.wantLive("other")
}

func TestRepoAHeldDependencyKeepsNoJobFromBeingHealed(t *testing.T) {
	t.Parallel()
	p := newProject(t, lab.Latest)
	p.settings("rollout \"agent\" { depends_on = [\"migrate\"] }\nrollout \"web\" { depends_on = [\"migrate\"] }")
	migrate, agent := lab.Job{ID: "migrate", Type: api.JobTypeBatch}, lab.Job{ID: "agent", Type: api.JobTypeSystem}
	agents := p.watch("agent")
	p.apply(migrate, agent, idleWeb).Want(exitDone)
	p.apply(migrate.At("v2").Crashing(), agent.At("v2")).Want(exitFailed)

	crashOn(p, agents, "client1")
	p.nomadCLI("job", "stop", "-detach", "web")
	p.run("plan").Says(`waits: \S*migrate to be no longer held`)
	p.run("apply").Want(exitFailed).Says(`agent +blocked.*migrate`)
	agents.Want(lab.Counts{"v1": lab.SharedClients})
	p.wantLive("agent", "migrate", "web")
}
