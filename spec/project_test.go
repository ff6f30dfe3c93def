package spec_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jobctl/jobctl/spec"
)

// dependsOn writes settings from lines such as "web: db cache".
func dependsOn(lines ...string) (settings string) {
	for _, line := range lines {
		id, needs, _ := strings.Cut(line, ": ")
		settings += fmt.Sprintf("rollout %q { depends_on = [\"%s\"] }\n", id, strings.ReplaceAll(needs, " ", `", "`))
	}
	return settings
}

func inNamespace(namespace, id string) string { return job(id, `namespace = "`+namespace+`"`) }

func TestTwoFilesWithOneJob(t *testing.T) {
	repo := files{"a.nomad": job("web"), "b.nomad": job("other", `id = "web"`), "c.nomad": inNamespace("shop", "web")}
	p := load(t, repo, spec.Options{})
	faults(t, p.Errors, `a.nomad: job "web" in namespace "default" is also defined in b.nomad`, "b.nomad: ")
	equal(t, ids(p.Specs), []string{"shop/web"})

	faults(t, load(t, repo, spec.Options{Paths: []string{"a.nomad"}}).Errors, "also defined in b.nomad")
	equal(t, only(t, repo, spec.Options{Paths: []string{"a.nomad"}, Isolated: true}).File, "a.nomad")
}

func TestNeeds(t *testing.T) {
	p := load(t, files{
		"jobctl.hcl": dependsOn("web: db infra/db proxy a/b db"),
		"web.nomad":  inNamespace("shop", "web"), "db.nomad": inNamespace("shop", "db"), "slash.nomad": inNamespace("shop", "a/b"),
		"infra/db.nomad": inNamespace("infra", "db"), "infra/proxy.nomad": inNamespace("infra", "proxy"),
	}, spec.Options{})
	faults(t, p.Errors)
	equal(t, ids(p.Specs[4].Needs()), []string{"shop/db", "infra/db", "infra/proxy", "shop/a/b"})
}

func TestFaultyDependencies(t *testing.T) {
	for name, tc := range map[string]struct {
		settings     string
		errors, left []string
	}{
		"cycle": {dependsOn("a: b", "b: c", "c: b"), []string{
			`a.nomad: job "a" depends on "b", which did not load`, "b.nomad: depends_on forms a cycle: b -> c -> b", "c.nomad: depends_on forms a cycle: b -> c -> b",
		}, nil},
		"itself":    {dependsOn("a: a"), []string{"a -> a"}, []string{"default/b", "default/c"}},
		"missing":   {dependsOn("a: b", "b: twine"), []string{`on "b", which did not load`, `on "twine", which no file defines; did you mean "twin"?`}, []string{"default/c"}},
		"broken":    {dependsOn("a: broken"), []string{"which did not load; fix z.nomad first", "z.nomad:1"}, []string{"default/b", "default/c"}},
		"ambiguous": {dependsOn("a: twin"), []string{`in several namespaces; write "x/twin"`}, []string{"default/b", "default/c"}},
	} {
		t.Run(name, func(t *testing.T) {
			p := load(t, files{
				"jobctl.hcl": tc.settings, "a.nomad": job("a"), "b.nomad": job("b"), "c.nomad": job("c"),
				"x.nomad": inNamespace("x", "twin"), "y.nomad": inNamespace("y", "twin"), "z.nomad": `job "broken" {`,
			}, spec.Options{Jobs: []string{"?"}})
			faults(t, p.Errors, tc.errors...)
			equal(t, ids(p.Specs), tc.left)
		})
	}
}

func TestSelection(t *testing.T) {
	repo := files{
		"jobctl.hcl":    dependsOn("web: api", "api: db") + `exclude = ["old"]`,
		"app/web.nomad": job("web"), "app/api.nomad": job("api"), "apps.nomad": inNamespace("shop", "web-2"), "db.nomad": job("db"),
		"broken.nomad": `job "broken" {`, "old/cron.nomad": job("cron"), "notes.txt": job("notes"), "docs/a.md": "", "a.vars.hcl": "a = 1",
	}
	for _, tc := range []struct {
		paths, jobs, want string
	}{
		{"app", "", "[default/api default/web] [default/db] 0"},
		{"./app/web.nomad", "", "[default/web] [default/api default/db] 0"},
		{"old/cron.nomad notes.txt", "", "[default/cron default/notes] [] 0"},
		{"", "web*", "[default/web shop/web-2] [default/api default/db] 0"},
		{"", "shop/w* db", "[default/db shop/web-2] [] 0"},
		{"app", "a*", "[default/api] [default/db] 0"},
		{"", "broken", "[] [] 1"},
		{"a.vars.hcl", "", "[] [] 1"},
		{"web", "", "web does not exist; name a jobspec or a folder, or choose a job by its ID with --job"},
		{"docs", "", "no jobspec was found in docs"},
		{"../a", "", "cannot read ../a: it is outside the repository"},
		{"", "wep", `no job matches "wep"; did you mean "web"?`},
		{"", "unheard-of", `no job matches "unheard-of"; it may be in a file that did not load (broken.nomad:1`},
		{"app", "db", `no job matches "db" in the paths given; db.nomad has one`},
	} {
		p, err := spec.Load(repo.fs(), spec.Options{Paths: strings.Fields(tc.paths), Jobs: strings.Fields(tc.jobs)})
		if err != nil {
			contains(t, err, tc.want)
			continue
		}
		equal(t, fmt.Sprint(ids(p.Specs), ids(p.Others), len(p.Errors)), tc.want)
		equal(t, p.Narrowed, true)
	}
}

func TestLeft(t *testing.T) {
	const file = "jobs/web.nomad"
	for name, tc := range map[string]struct {
		repo files
		opts spec.Options
		left bool
	}{
		"deleted":                  {repo: files{"jobs/db.nomad": job("db")}, left: true},
		"deleted with its folder":  {repo: files{"db.nomad": job("db")}, left: true},
		"defines another job":      {repo: files{file: job("shop")}, left: true},
		"names another namespace":  {repo: files{file: inNamespace("shop", "web")}, left: true},
		"unchanged":                {repo: files{file: job("web")}},
		"not selected":             {repo: files{"web.nomad": job("web"), "db.nomad": job("db")}, opts: spec.Options{Jobs: []string{"db"}}},
		"run in another namespace": {repo: files{file: job("web")}, opts: spec.Options{Namespace: "shop"}},
		"run in another folder":    {repo: files{file: job("web"), "b/db.nomad": job("db")}, opts: spec.Options{Dir: "b"}},
		"moved":                    {repo: files{"web.nomad": job("web")}},
		"moved and broken":         {repo: files{"web.nomad": `job "web" {`}},
		"moved and copied":         {repo: files{"a.nomad": job("web"), "b.nomad": job("web")}},
		"emptied":                  {repo: files{file: ""}},
		"broken":                   {repo: files{file: `job "shop" {`}},
		"no longer a jobspec":      {repo: files{file: `data_dir = "/a"`}},
		"excluded":                 {repo: files{file: job("shop"), "jobctl.hcl": `exclude = ["jobs"]`}},
		"ignored":                  {repo: files{file: job("shop")}, opts: spec.Options{Ignored: func(string, bool) bool { return true }}},
		"a dangling link":          {repo: files{file: "-> none"}},
		"under a dangling link":    {repo: files{"jobs": "-> none"}},
	} {
		if got := load(t, tc.repo, tc.opts).Left(file, "default", "web"); got != tc.left {
			t.Errorf("%s: got %v, want %v", name, got, tc.left)
		}
	}
	for _, damaged := range []string{"", ".", "../web.nomad", "/web.nomad"} {
		equal(t, load(t, files{}, spec.Options{}).Left(damaged, "default", "web"), false)
	}
}
