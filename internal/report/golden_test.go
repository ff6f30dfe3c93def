package report

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/jobctl/jobctl/diff"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func TestMain(m *testing.M) {
	time.Local = time.UTC
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

// marked shows which stream each line went to.
type marked struct {
	out  *bytes.Buffer
	mark string
}

func (m marked) Write(data []byte) (int, error) {
	for line := range bytes.Lines(data) {
		m.out.WriteString(strings.TrimRight(m.mark+string(line), " \n") + "\n")
	}
	return len(data), nil
}

func golden(t *testing.T, name string, p Printer, show func(*Printer) error) {
	t.Helper()
	var got bytes.Buffer
	p.Out.Writer, p.Err.Writer = &got, marked{&got, "(stderr) "}
	if err := show(&p); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join("testdata", name+".golden")
	if *update {
		if err := os.WriteFile(path, got.Bytes(), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if d := cmp.Diff(string(want), got.String()); d != "" {
		t.Errorf("%s differs (-want +got); -update rewrites it:\n%s", path, d)
	}
}

func TestGolden(t *testing.T) {
	for name, show := range map[string]func(*Printer) error{
		"plan":    func(p *Printer) error { return p.Plan(samplePlan()) },
		"history": func(p *Printer) error { return p.History(sampleHistory()) },
		"preview": func(p *Printer) error { return p.Previews(samplePreviews()) },
		"run":     sampleRun,
		"empty":   func(p *Printer) error { return p.Plan(&diff.Plan{}) },
	} {
		for _, format := range []Format{Text, JSON, Markdown} {
			golden(t, name+"."+string(format), Printer{Format: format}, show)
		}
	}
	status := func(p *Printer) error { return p.Status(samplePlan()) }
	golden(t, "status.text", Printer{Format: Text}, status)
	golden(t, "status.markdown", Printer{Format: Markdown}, status)
	golden(t, "plan.color", Printer{Format: Text, Verbose: true, Out: Stream{Color: true}}, func(p *Printer) error { return p.Plan(samplePlan()) })
}

func TestQuietPlanIsOneLine(t *testing.T) {
	var out bytes.Buffer
	p := Printer{Format: Text, Out: Stream{Writer: &out}, Err: Stream{Writer: &out}}
	if err := p.Plan(&diff.Plan{Jobs: samplePlan().Jobs[:1]}); err != nil {
		t.Fatal(err)
	}
	if want := "Plan: no changes, 1 unchanged.\n"; out.String() != want {
		t.Errorf("got %q, want %q", &out, want)
	}
}

func TestGitHub(t *testing.T) {
	var log, markdown bytes.Buffer
	summary := filepath.Join(t.TempDir(), "summary")
	p := Printer{Format: Markdown, Out: Stream{Writer: &markdown}, Err: Stream{Writer: &log}, GitHub: &GitHub{Summary: summary}}
	p.Problems([]diff.Problem{{File: "a,b:c%.hcl", Line: 3, Message: "100%\n::stop-commands::x\r"}}, nil)
	if err := sampleRun(&p); err != nil {
		t.Fatal(err)
	}
	var commands []string
	for line := range strings.Lines(log.String()) {
		if strings.HasPrefix(strings.TrimSpace(line), "::") {
			commands = append(commands, line)
		}
	}
	want := []string{
		"::error title=jobctl,file=a%2Cb%3Ac%25.hcl,line=3::100%25%0A::stop-commands::x\\r\n",
		"::error title=jobctl shop/migrate,file=jobs/migrate.nomad.hcl::failed: the run failed\n",
		"::error title=jobctl shop/web,file=jobs/web.nomad.hcl::blocked: it depends on shop/migrate, which failed\n",
	}
	if d := cmp.Diff(want, commands); d != "" {
		t.Errorf("workflow commands (-want +got):\n%s", d)
	}
	if written, _ := os.ReadFile(summary); string(written) != markdown.String()+"\n" {
		t.Errorf("the step summary is %q, want the Markdown result", written)
	}
}

func TestRepeatedWarningIsToldOnce(t *testing.T) {
	warnings := []diff.Problem{{File: "z", Message: "another"}}
	for _, file := range strings.Fields("a b c d e f") {
		warnings = append(warnings, diff.Problem{File: file, Line: 3, Message: "a template", Job: "temp"})
	}
	var log bytes.Buffer
	(&Printer{Err: Stream{Writer: &log}}).Problems(nil, warnings)
	want := "warning: z: another\nwarning: a:3: job \"temp\": a template\nwarning: the same in b, c, d and 2 more; --verbose lists them\n"
	if log.String() != want {
		t.Errorf("got %q, want %q", &log, want)
	}
}
