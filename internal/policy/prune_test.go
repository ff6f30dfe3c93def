package policy

import (
	"errors"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/identity"
	"github.com/jobctl/jobctl/internal/job/record"
)

// A declaration is a job in a file. "$" stands for the variable env, and "" for the caller's namespace.
type declaration struct{ file, namespace, id string }

type runValues struct{ namespace, env string }

func (v runValues) define(declarations ...declaration) (*identity.Project, []identity.Job) {
	var jobs []identity.Job
	for _, d := range declarations {
		j := identity.Job{File: d.file, Namespace: strings.ReplaceAll(d.namespace, "$", v.env), ID: strings.ReplaceAll(d.id, "$", v.env)}
		if d.namespace == "" {
			j.Namespace, j.CallersNamespace = v.namespace, true
		}
		if strings.Contains(d.namespace, "$") {
			j.NamespaceVars = []string{"env"}
		}
		if strings.Contains(d.id, "$") {
			j.IDVars, j.IDText = []string{"env"}, strings.FieldsFunc(d.id, func(r rune) bool { return r == '$' })
		}
		jobs = append(jobs, j)
	}
	caller := identity.Caller{Dir: ".", Namespace: v.namespace, Values: map[string]identity.Value{"env": {Text: v.env}}}
	return identity.NewProject(caller, map[string]bool{"env": true}, jobs), jobs
}

// missingAfter applies the first declaration, and returns it as the next commit's run finds it.
func missingAfter(applier runValues, before []declaration, pruner runValues, after []declaration) Missing {
	project, jobs := applier.define(before...)
	j, head := jobs[0], commitAt("b", 20, "main", "a")
	r := record.Record{File: j.File, Seen: head.Commit}
	r.Notes.Origin = JobOrigin(CommitOrigin(head, r.Owner, r.File), project, j)
	m := Missing{Key: job.Key{Namespace: j.Namespace, ID: j.ID}, Record: r, Head: commitAt("c", 30, "main", "b"), Standing: Standing{Order: NewerCommit}}
	m.Project, _ = pruner.define(after...)
	return m
}

func TestJudgeRemoval(t *testing.T) {
	prod := runValues{"default", "prod"}
	gap := func(m *Missing) {
		m.Head.Parents, m.Standing = []string{"x"}, Standing{Order: UnknownCommit, Shallow: true}
	}
	const proven = "proven"
	for name, tc := range map[string]struct {
		change func(*Missing)
		want   string
	}{
		"the next commit":              {func(*Missing) {}, proven},
		"a branch that forked earlier": {func(m *Missing) { m.Standing.Order = DivergedCommit }, "not in the history"},
		"a full clone without it":      {func(m *Missing) { m.Standing.Order = UnknownCommit }, "not in the history"},
		"a fetched tip":                {func(m *Missing) { m.Standing = Standing{Order: OlderCommit, Tip: FetchedTip} }, proven},
		"a mirror's tip":               {func(m *Missing) { m.Standing.Tip = LaggingTip }, "not in the history"},
		"shallow, on the same branch":  {gap, proven},
		"shallow, on another branch":   {func(m *Missing) { gap(m); m.Head.Branch = "next" }, "unshallow"},
		"shallow, at the same time":    {func(m *Missing) { gap(m); m.Head.Time = 20 }, "unshallow"},
		"shallow, a sibling":           {func(m *Missing) { gap(m); m.Head.Parents = []string{"a"} }, "not in the history"},
		"shallow, with no note":        {func(m *Missing) { gap(m); m.Record.Notes = record.Notes{} }, "unshallow"},
		"applied uncommitted":          {func(m *Missing) { m.Record.Notes.Origin.Uncommitted = true }, "not committed"},
		"files outside Git":            {func(m *Missing) { m.Head, m.Standing.Order = Head{}, UnknownCommit }, "not in Git"},
		"another folder":               {func(m *Missing) { m.Project.Dir = "staging" }, "outside this run's folder"},
		"another namespace":            {func(m *Missing) { m.Project.Namespace = "staging" }, "--namespace default"},
		"another region":               {func(m *Missing) { m.Record.Notes.Origin.CallersRegion, m.Key.Region = true, "eu" }, "--region eu.*-region eu"},
	} {
		m := missingAfter(prod, []declaration{{"web.nomad", "", "web"}}, prod, nil)
		tc.change(&m)
		got := JudgeRemoval(m)
		if got.Proven != (tc.want == proven) || (!got.Proven && !regexp.MustCompile(tc.want).MatchString(got.Doubt)) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestNoRunPrunesAJobThatItsOwnValuesStillDefine(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	values := func() runValues { return runValues{pick("prod", "staging"), pick("prod", "staging")} }
	declare := func() declaration {
		return declaration{pick("a.nomad", "b.nomad"), pick("", "$", "prod"), pick("web", "web-prod", "web-$", "$", "shop", "shop-$")}
	}
	pruned := 0
	for range 20000 {
		applier, pruner := values(), values()
		before, after := []declaration{declare()}, []declaration{declare(), declare()}[:random.IntN(3)]
		m := missingAfter(applier, before, pruner, after)
		if _, defined := m.Project.Find(m.Key.Namespace, m.Key.ID); defined {
			continue
		}
		if random.IntN(2) == 0 {
			m.Earlier, _ = pruner.define(before...)
		}
		if random.IntN(2) == 0 {
			m.Record.Notes = record.Notes{}
		}
		if !JudgeRemoval(m).Proven {
			continue
		}
		pruned++
		own, _ := applier.define(after...)
		if _, defined := own.Find(m.Key.Namespace, m.Key.ID); defined {
			t.Fatalf("%v applied %v; %v pruned it at %v", applier, before, pruner, after)
		}
	}
	if pruned < 1000 {
		t.Errorf("only %d jobs were pruned", pruned)
	}
}

func TestARenamedJobIsPrunedByTheValuesThatAppliedItAndNoOthers(t *testing.T) {
	prod, staging := runValues{"prod", "prod"}, runValues{"staging", "staging"}
	for _, d := range []declaration{{"a", "", "web"}, {"a", "$", "web"}, {"a", "shared", "web-$"}, {"a", "$", "$-web"}} {
		renamed := []declaration{{"b", d.namespace, strings.Replace(d.id, "web", "shop", 1)}}
		if got := JudgeRemoval(missingAfter(prod, []declaration{d}, prod, renamed)); !got.Proven {
			t.Errorf("%v, by prod: got %+v", d, got)
		}
		if got := JudgeRemoval(missingAfter(prod, []declaration{d}, staging, renamed)); got.Proven || got.Doubt == "" {
			t.Errorf("%v, by staging: got %+v", d, got)
		}
	}
}

func TestPruningRefusal(t *testing.T) {
	for want, change := range map[string]func(*Pruning){
		"":               func(*Pruning) {},
		"failed to load": func(p *Pruning) { p.BrokenFiles = 1 },
		"no jobs":        func(p *Pruning) { p.Jobs = 0 },
		"no name":        func(p *Pruning) { p.Project = "" },
		"damaged":        func(p *Pruning) { p.Unreadable = []error{errors.New("damaged")} },
		"--max-prune":    func(p *Pruning) { p.Removed++ },
		"sparse":         func(p *Pruning) { p.Incomplete = "sparse" },
	} {
		p := Pruning{Project: "shop", Jobs: 1, Removed: 10, Limit: 10}
		change(&p)
		if got := p.Refusal(); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
