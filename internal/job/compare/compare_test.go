package compare

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/nomad/api"
	"pgregory.net/rapid"

	"github.com/jobctl/jobctl/internal/lab"
	"github.com/jobctl/jobctl/internal/text/redact"
)

func withTask(t api.Task) *api.Job {
	t.Name, t.Driver = "app", "exec"
	return &api.Job{ID: new("web"), TaskGroups: []*api.TaskGroup{{Name: new("web"), Tasks: []*api.Task{&t}}}}
}

func template(destination, data string) *api.Template {
	return &api.Template{DestPath: &destination, EmbeddedTmpl: &data}
}

func TestCompareTasks(t *testing.T) {
	t.Parallel()
	type config = map[string]any
	type env = map[string]string
	for name, tc := range map[string]struct {
		live, desired api.Task
		want          string
	}{
		"env": {
			api.Task{Env: env{"A": "1", "B": "2", "D": "x"}}, api.Task{Env: env{"B": "3", "C": "", "D": "x "}},
			"removed env.A: 1\nedited env.B: 2 -> 3\nadded env.C: \"\"\nedited env.D: x -> \"x \"\n",
		},
		"a default on one side": {
			api.Task{}, api.Task{KillTimeout: new(5 * time.Minute), Leader: true},
			"edited kill_timeout: 5s -> 5m\nedited leader: false -> true\n",
		},
		"number types":        {api.Task{Config: config{"n": 1e6, "l": []any{1.0}}}, api.Task{Config: config{"n": 1000000, "l": []int{1}}}, ""},
		"a number and a text": {api.Task{Config: config{"n": 1}}, api.Task{Config: config{"n": "1"}}, "edited config.n: 1 -> \"1\"\n"},
		"nested blocks": {
			api.Task{Config: config{"mount": []any{config{"target": "/a"}, config{"target": "/b"}}}},
			api.Task{Config: config{"mount": []config{{"target": "/a"}, {"target": "/c"}}}},
			"edited config.mount[1].target: /b -> /c\n",
		},
		"a list": {
			api.Task{Config: config{"args": []any{"-p", 80}}}, api.Task{Config: config{"args": []any{}}},
			"edited config.args: [\"-p\", 80] -> []\n",
		},
		"a new block, without its defaults": {
			api.Task{}, api.Task{Vault: &api.Vault{Role: "shop"}, Constraints: []*api.Constraint{{LTarget: "${meta.a}", Operand: "=", RTarget: "b"}}},
			"added constraint[${meta.a}].value: b\nadded vault.role: shop\n",
		},
		"a block of defaults": {api.Task{Vault: &api.Vault{}}, api.Task{}, "removed vault: {}\n"},
		"unset is not zero": {
			api.Task{Templates: []*api.Template{{DestPath: new("a")}}}, api.Task{Templates: []*api.Template{{DestPath: new("a"), Uid: new(0)}}},
			"added template[a].uid: 0\n",
		},
		"order that means nothing": {
			api.Task{Constraints: []*api.Constraint{{LTarget: "a"}, {LTarget: "b"}}}, api.Task{Constraints: []*api.Constraint{{LTarget: "b"}, nil, {LTarget: "a"}}}, "",
		},
		"order that means something": {
			api.Task{Templates: []*api.Template{template("a", "1"), template("b", "2")}},
			api.Task{Templates: []*api.Template{template("b", "2"), template("a", "1")}},
			"edited template order: [\"a\", \"b\"] -> [\"b\", \"a\"]\n",
		},
		"a constraint that only looks implied": {
			api.Task{Constraints: []*api.Constraint{new(atLeast("consul.version", "1.8.0"))}}, api.Task{},
			"removed constraint[${attr.consul.version}].value: >= 1.8.0\nremoved constraint[${attr.consul.version}].operator: semver\n",
		},
		"several lines": {
			api.Task{Templates: []*api.Template{template("a", "1\n2\n3\n4\n5\n6\n")}}, api.Task{Templates: []*api.Template{template("a", "1\n2\n3\n4\nfive\n6\n")}},
			"edited template[a].data\n@@ -2,5 +2,5 @@\n 2\n 3\n 4\n-5\n+five\n 6\n",
		},
		"the last newline": {
			api.Task{Env: env{"A": "x\n"}}, api.Task{Env: env{"A": "x"}},
			"edited env.A\n@@ -1,1 +1,1 @@\n-x\n+x\n\\ No newline at end of file\n",
		},
		"a script among arguments": {
			api.Task{Config: config{"args": []any{"-c", "a\nb"}}}, api.Task{Config: config{"args": []any{"-c", "a\nc"}}},
			"edited config.args\n@@ -1,3 +1,3 @@\n \"-c\"\n a\n-b\n+c\n",
		},
		"a secret name": {
			api.Task{Env: env{"DB_PASSWORD": "old\nlines"}}, api.Task{Env: env{"DB_PASSWORD": "new"}},
			"edited env.DB_PASSWORD: (redacted) -> (redacted) *\n",
		},
		"a secret number within a secret block": {
			api.Task{}, api.Task{Config: config{"credentials": []config{{"pin": 1234}}}}, "added config.credentials.pin: (redacted) *\n",
		},
		"a secret in a list of mixed values": {
			api.Task{}, api.Task{Config: config{"x": []any{1, config{"token": "abc"}}}}, "added config.x: [1, {token = \"(redacted)\"}] *\n",
		},
		"a secret flag": {
			api.Task{Config: config{"args": []any{"--token", "abc"}}}, api.Task{Config: config{"args": []any{"--token", "def"}}},
			"edited config.args: [\"--token\", \"(redacted)\"] -> [\"--token\", \"(redacted)\"] *\n",
		},
		"a secret line": {
			api.Task{Templates: []*api.Template{template("a", "user=app\npassword=abc\n")}},
			api.Task{Templates: []*api.Template{template("a", "user=app\npassword=def\n")}},
			"edited template[a].data *\n@@ -1,2 +1,2 @@\n user=app\n-password=(redacted)\n+password=(redacted)\n",
		},
		"a secret that is repeated without its name": {
			api.Task{Env: env{"TOKEN": "s3cr3t-value"}}, api.Task{Env: env{"TOKEN": "s3cr3t-value", "COPY": "x s3cr3t-value"}},
			"added env.COPY: x (redacted) *\n",
		},
		"a password in a URL": {
			api.Task{}, api.Task{Artifacts: []*api.TaskArtifact{{GetterSource: new("https://me:abc@example.com/a")}}},
			"added artifact.source: https://me:(redacted)@example.com/a *\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			live, desired := withTask(tc.live), withTask(tc.desired)
			got := strings.ReplaceAll(show(Changes(live, desired, redact.New(nil))), "group[web].task[app].", "")
			if got != tc.want {
				t.Errorf("got:\n%swant:\n%s", got, tc.want)
			}
			if Equal(live, desired) != (tc.want == "") {
				t.Error("Equal disagrees")
			}
		})
	}
}

func TestNewJobListsOnlyWhatItsSpecSets(t *testing.T) {
	t.Parallel()
	want := "added group[web].task[app].driver: docker\nadded group[web].task[app].config.image: nginx:1.27\n"
	lab.EachVersion(t, func(t *testing.T, version string) {
		spec := fixture(t, "minimal")
		if got := show(Changes(nil, spec, nil)); got != want {
			t.Errorf("the spec gives:\n%s", got)
		}
		if got := show(Changes(nil, lab.Storage(t, version).Store(t, spec), nil)); got != want {
			t.Errorf("the stored job gives:\n%s", got)
		}
	})
}

func TestArgumentsStayUntouched(t *testing.T) {
	t.Parallel()
	eachFixture(t, func(t *testing.T, spec *api.Job) {
		live := lab.Storage(t, lab.Latest).Store(t, spec)
		before := []*api.Job{Copy(live), Copy(spec)}
		Changes(live, spec, redact.New(nil))
		Changes(nil, spec, redact.New(nil))
		Confirmed(live, spec, &api.JobDiff{})
		Fingerprint(live)
		AsWritten(live)
		Unsupported(spec, lab.Oldest)
		if diff := cmp.Diff(before, []*api.Job{live, spec}); diff != "" {
			t.Error(diff)
		}
	})
}

func TestUnifiedDiffApplies(t *testing.T) {
	t.Parallel()
	text := rapid.SliceOfN(rapid.SampledFrom([]string{"a\n", "b\n", "c\n", "d\n", "\n"}), 1, 40)
	rapid.Check(t, func(t *rapid.T) {
		before := text.Draw(t, "before")
		after := slices.Clone(before)
		for range rapid.IntRange(1, 3).Draw(t, "edits") {
			at := rapid.IntRange(0, len(after)).Draw(t, "at")
			after = slices.Replace(after, at, min(at+rapid.IntRange(0, 2).Draw(t, "cut"), len(after)), "x\n")
		}
		a, b := [][]string{before}, [][]string{after}
		var got []string
		done := 0
		for line := range strings.Lines(unified(a, b, a, b)) {
			if line[0] == '@' {
				var from, count, to int
				if _, err := fmt.Sscanf(line, "@@ -%d,%d +%d", &from, &count, &to); err != nil {
					t.Fatal(err)
				}
				got, done = append(got, before[done:from-1]...), from-1
				if to != len(got)+1 {
					t.Fatalf("%q starts at line %d", line, len(got)+1)
				}
				continue
			}
			if line[0] != '+' {
				if before[done] != line[1:] {
					t.Fatalf("line %d is %q, not %q", done+1, before[done], line)
				}
				done++
			}
			if line[0] != '-' {
				got = append(got, line[1:])
			}
		}
		if got = append(got, before[done:]...); !slices.Equal(got, after) {
			t.Fatalf("got %q", got)
		}
	})
}

func BenchmarkEqual(b *testing.B) {
	for _, name := range []string{"minimal", "task", "connect"} {
		spec := fixture(b, name)
		live := lab.Storage(b, lab.Latest).Store(b, spec)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if !Equal(live, spec) {
					b.Fatal("not equal")
				}
			}
		})
	}
}
