package spec_test

import (
	"encoding/json"
	"flag"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"pgregory.net/rapid"

	"github.com/jobctl/jobctl/spec"
)

func TestMain(m *testing.M) {
	// Defaults only: -rapid.seed and -rapid.checks still override them.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "2000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

var (
	word     = regexp.MustCompile(`"[^"\n]*"|\w+|\s+|.`)
	oddities = []string{
		"null", "[]", "{}", "[null]", "{ a = null }", `""`, "-1", "1/0", "1e99", "true", "var", "local", "a.b", "(true ? null : [1])",
		`"${`, "}", "{", "\n", "=", "<<E\n", "%{ if", "[*]", "...", "\x00", "\xff", "dynamic", "content", "uuidv4()",
	}
)

// damaged draws one of the texts with a few words replaced, removed or added.
func damaged(t *rapid.T, texts []string) string {
	words := word.FindAllString(rapid.SampledFrom(texts).Draw(t, "text")+" ", -1)
	for range rapid.IntRange(1, 3).Draw(t, "changes") {
		// The remainder spreads rapid's preference for small numbers over the text.
		at := int(rapid.Uint32().Draw(t, "at") * 2654435761 % uint32(len(words)))
		other := rapid.OneOf(rapid.SampledFrom(oddities), rapid.SampledFrom(slices.Clone(words)), rapid.Just("")).Draw(t, "word")
		if rapid.IntRange(0, 3).Draw(t, "keep") == 3 {
			other += words[at]
		}
		words[at] = other
	}
	return strings.Join(words, "")
}

func TestDamagedJobspecsNeverPanic(t *testing.T) {
	t.Parallel()
	archive, err := txtar.ParseFile("testdata/language.txtar")
	if err != nil {
		t.Fatal(err)
	}
	texts, repo := []string{readFile(t, "testdata/realistic.nomad.hcl")}, files{}
	for _, f := range archive.Files {
		if strings.HasPrefix(f.Name, "data/") {
			repo[f.Name] = string(f.Data)
		} else if !strings.HasPrefix(f.Name, "refused/") {
			texts = append(texts, strings.TrimPrefix(string(f.Data), "# flags: -json\n"))
		}
	}
	rapid.Check(t, func(r *rapid.T) {
		repo["web.nomad"] = damaged(r, texts)
		p, err := spec.Load(repo.fs(), spec.Options{Paths: []string{"web.nomad"}})
		if err != nil || (len(p.Specs) == 1) == (len(p.Errors) > 0) {
			r.Fatalf("got %v and %+v, want either a job or errors", err, p)
		}
		for _, e := range p.Errors {
			// Load turns a panic into an error, so that the other jobs still load.
			if e.File != "web.nomad" || e.Message == "" || strings.Contains(e.Message, "bug in jobctl") || strings.Contains(e.Message, "goroutine") {
				r.Fatalf("got %#v", e)
			}
		}
		for _, s := range p.Specs {
			if _, err := json.Marshal(s.Job); err != nil {
				r.Fatal(err)
			}
		}
	})
}

func TestDamagedSettingsNeverPanic(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(r *rapid.T) {
		repo := shop()
		name := rapid.SampledFrom([]string{"jobctl.hcl", "prod.vars.hcl", "jobs/web.vars.hcl"}).Draw(r, "file")
		repo[name] = damaged(r, []string{repo[name]})
		p, err := spec.Load(repo.fs(), spec.Options{Target: "prod"})
		if err == nil && slices.ContainsFunc(p.Errors, func(e *spec.Error) bool { return strings.Contains(e.Message, "bug in jobctl") }) {
			r.Fatal(p.Errors)
		}
	})
}
