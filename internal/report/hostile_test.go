package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
	"pgregory.net/rapid"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/text/printable"
	"github.com/jobctl/jobctl/rollout"
)

var hostileText = rapid.Custom(func(t *rapid.T) string {
	return "x" + strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{
		"a", " ", "\n", "\r", "\t", "\n\n", "`", "```", "````", "\n```\n", "~~~", "|", `\`, "*b*", "_i_", "# ", "- ", "> ", "1. ",
		"</details>", "</code>", "<img src=x>", "<!--", "&lt;", "[l](u)", "![i](u)", "https://e.example", "www.e.example", "a@e.example",
		"\n::error::", "##[error]", "\x1b[2J", "\x07", "\x7f", "\u009b", "\u202e", "\u2028", "\xff", "界",
	}), 0, 8).Draw(t, "parts"), "") + "x"
})

// showAll prints everything that there is to print, with s in every field that users fill.
func showAll(t interface{ Fatal(...any) }, format Format, s string) (out, log string) {
	key := diff.Key{Namespace: s, ID: s}
	changes := []diff.Change{{Path: s, Kind: diff.FieldEdited, Old: s, New: s}, {Path: "group[" + s + "].x", Unified: s}}
	problems := []diff.Problem{{File: s, Message: s, Excerpt: s, Job: s}}
	plan := &diff.Plan{Project: s, Target: s, Errors: problems, Warnings: problems, Jobs: []*diff.Job{{
		Key: key, File: s, Type: s, Action: diff.Update, Reason: s, Waits: []string{s}, Warnings: []string{s}, Placement: []string{s},
		Changes: changes, Health: diff.Failed, Cause: s, Sync: diff.Held, Commit: s, Missing: []string{s}, Lease: s,
		Suspended: &diff.Suspension{By: s, Reason: s},
	}}}
	var stdout, stderr bytes.Buffer
	p := Printer{Format: format, Out: Stream{Writer: &stdout}, Err: Stream{Writer: &stderr}}
	p.Event(rollout.Event{Key: key, Kind: rollout.Trouble, Message: s, Details: []string{s}})
	for _, err := range []error{
		p.Plan(plan), p.Status(plan),
		p.History(&diff.History{Key: key, Versions: []diff.Version{{Commit: s, Note: s, Changes: changes}}}),
		p.Previews([]*rollout.Preview{{Key: key, Diagnosis: s, Steps: []string{s}, Reason: s}}),
		p.Results(Run{Command: "apply", Plan: plan, Results: []rollout.Result{{Key: key, Outcome: rollout.Failed, Reason: s}}}),
		p.Check(Check{Errors: problems, Jobs: []Declared{{key, s}}}),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	return stdout.String(), stderr.String()
}

var runnerCommand = regexp.MustCompile(`(?m)^\s*::|##\[`)

func TestNothingReachesATerminalRaw(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := hostileText.Draw(t, "text")
		for _, format := range []Format{Text, JSON, Markdown} {
			out, log := showAll(t, format, s)
			if all := out + log; printable.Text(all) != all {
				t.Fatalf("%s has a control character: %q", format, all)
			}
			if format == Text {
				log += out
			}
			if runnerCommand.MatchString(log) {
				t.Fatalf("%s has a command for a CI runner: %q", format, log)
			}
		}
	})
}

func TestJSONKeepsTheValue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := strings.ToValidUTF8(hostileText.Draw(t, "text"), "") + rapid.String().Draw(t, "more")
		var out bytes.Buffer
		var got string
		if err := WriteJSON(&out, want, ""); err != nil {
			t.Fatal(err)
		}
		if err := json.Unmarshal(out.Bytes(), &got); err != nil || got != want {
			t.Fatalf("%q came back as %q (%v)", want, got, err)
		}
	})
}

var tag = regexp.MustCompile(`<[^ >]*`)

// tags counts the HTML tags that a GitHub-flavoured parser makes of Markdown.
func tags(t interface{ Fatal(...any) }, markdown string) map[string]int {
	var out bytes.Buffer
	parser := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
	if err := parser.Convert([]byte(markdown), &out); err != nil {
		t.Fatal(err)
	}
	counts := map[string]int{}
	for _, name := range tag.FindAllString(out.String(), -1) {
		counts[name]++
	}
	return counts
}

func TestNoValueBecomesMarkup(t *testing.T) {
	harmless, _ := showAll(t, Markdown, "x")
	want := tags(t, harmless)
	rapid.Check(t, func(t *rapid.T) {
		out, _ := showAll(t, Markdown, hostileText.Draw(t, "text"))
		if got := tags(t, out); !maps.Equal(got, want) {
			t.Fatalf("got tags %v, want %v:\n%s", got, want, out)
		}
	})
}

func planOfSizes(diffLines ...int) *diff.Plan {
	plan := &diff.Plan{}
	for i, n := range diffLines {
		plan.Jobs = append(plan.Jobs, &diff.Job{
			Key: diff.Key{ID: fmt.Sprint("job", i)}, Action: diff.Update, Reason: "Git changed",
			Changes: []diff.Change{{Path: "data", Unified: strings.Repeat("+a line ``` of 界\n", n) + fmt.Sprintf("+end of %d\n", i)}},
		})
	}
	return plan
}

func TestMarkdownFitsAComment(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sizes := rapid.SliceOfN(rapid.SampledFrom([]int{0, 3, 40, 4000}), 1, 6).Draw(t, "sizes")
		sizes = append(sizes, make([]int, rapid.SampledFrom([]int{0, 0, 100, 1200}).Draw(t, "more"))...)
		out := planDocument(planOfSizes(sizes...)).String()
		if len(out) > markdownLimit {
			t.Fatalf("%d bytes", len(out))
		}
		if whole := strings.Count(out, "+end of") == len(sizes); whole == strings.Contains(out, cutNotice) {
			t.Fatalf("whole is %v, and so is the notice", whole)
		}
		if got := tags(t, out); got["<details"] == 0 || got["<details"] != got["</details"] || got["<pre"] != got["<details"] {
			t.Fatalf("the cut broke the structure: %v", got)
		}
	})
}

func TestHugeDiffLeavesRoomForSmallOnes(t *testing.T) {
	out := planDocument(planOfSizes(100_000, 5)).String()
	if !strings.Contains(out, "+end of 1\n") || !strings.Contains(out, "more lines") || len(out) < markdownLimit-1000 {
		t.Errorf("%d bytes, ending %q", len(out), out[len(out)-500:])
	}
}
