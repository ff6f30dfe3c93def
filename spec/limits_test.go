package spec_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/jobctl/jobctl/spec"
)

// doubling defines locals of which each holds the one before it twice.
func doubling(first, step string) string {
	text := "locals {\na0 = " + first + "\n"
	for i := range 60 {
		text += fmt.Sprintf("a%d = %s\n", i+1, strings.ReplaceAll(step, "@", fmt.Sprintf("local.a%d", i)))
	}
	return text + "}\n" + job("web")
}

// TestLimits does not run in parallel, as it counts the whole process's allocations.
func TestLimits(t *testing.T) {
	const (
		deep  = "nested deeper than the limit of 200"
		large = "expands past the limit of 64 MiB"
		wide  = `format("%1000000d", 1)`
	)
	repeat := strings.Repeat
	aliases := "a0: &a0 [x, x]\\n"
	for i := range 50 {
		aliases += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\\n", i+1, i)
	}
	forward := "locals {\n"
	for i := range 300 {
		forward += fmt.Sprintf("a%d = local.a%d\n", i, i+1)
	}
	for name, tc := range map[string]struct{ text, want string }{
		"file size":               {withMeta(`"` + repeat("a", 1<<20) + `"`), "larger than the limit of 1 MiB"},
		"tokens":                  {withMeta("[" + repeat("1,", 110000) + "]"), "limit of 200000 words"},
		"lines of text":           {withMeta("<<E\n" + repeat("a\n", 21000) + "E\n"), "limit of 20000 lines"},
		"a slow regex":            {withMeta(`regex_replace(format("%1000000s", "a"), " {1,1000}b", "")`), large},
		"parentheses":             {withMeta(repeat("(", 20000) + "1" + repeat(")", 20000)), deep},
		"few parentheses":         {withMeta(repeat("(", 300) + "1" + repeat(")", 300)), deep},
		"negations":               {withMeta(repeat("!", 20000) + "true"), deep},
		"sums":                    {withMeta("1" + repeat("+1", 5000)), deep},
		"conditions":              {withMeta(repeat("true ? 1 : ", 5000) + "1"), deep},
		"splats":                  {withMeta("[]" + repeat("[*]", 5000)), deep},
		"directives":              {withMeta("<<E\n" + repeat("%{\nif true}", 5000) + "\nE\n"), deep},
		"blocks":                  {job("web", repeat("a {\n", 5000)+repeat("}\n", 5000)), deep},
		"labels":                  {inTask("config {", repeat("a ", 5000)+"{}", "}"), deep},
		"JSON":                    {`{"ID": "web", "a": ` + repeat("[", 5000) + repeat("]", 5000) + "}", deep},
		"chain of locals":         {forward + "a300 = 1\n}\n" + job("web"), "limit of 200 others"},
		"loops":                   {withMeta("try([for a in range(999) : [for b in range(999) : range(999)]], 1)"), large},
		"long list":               {withMeta("sort(flatten([for a in range(20) : range(1000)]))"), "10000 items"},
		"doubled text":            {doubling(`"a"`, `"${@}${@}"`), large},
		"doubled list":            {doubling(`[1]`, `[@, @]`), large},
		"squared number":          {doubling(`9`, `@ * @`), large},
		"vast number":             {withMeta("1e99999"), "about 1,200 digits"},
		"vast text":               {withMeta(`"1e99999" + 1`), large},
		"vast in a format":        {withMeta(`format("%% %s %[1]d", "1e99999")`), large},
		"vast in a list's format": {withMeta(`formatlist("%s %f", "a", ["1e99999"])`), large},
		"vast in a set":           {withMeta(`length(convert({ a = ["1e99999"] }, object({ a = set(number) })))`), large},
		"vast in a variable":      {"variable \"a\" {\ntype = set(number)\ndefault = [\"1e99999\"]\n}\n" + job("web"), "about 1,200 digits"},
		"repeated value":          {withMeta(`format("` + repeat("%[1]s", 100) + `", ` + wide + ")"), large},
		"format":                  {withMeta(`try(format("%2000000000d", 1), "")`), large},
		"formatlist":              {withMeta(`formatlist("%9000000d", range(1000))`), large},
		"indent":                  {withMeta(`indent(2000000000, "a\nb")`), large},
		"join":                    {withMeta("join(" + wide + ", range(1000))"), large},
		"replace":                 {withMeta("replace(" + wide + `, " ", ` + wide + ")"), large},
		"regex_replace":           {withMeta(`regex_replace(format("%2000s", ""), " ", ` + wide + ")"), large},
		"setproduct":              {withMeta("setproduct(range(999), range(999), range(999))"), large},
		"jsondecode":              {withMeta(`jsondecode("` + repeat("[", 900) + `")`), large},
		"yamldecode":              {withMeta(`yamldecode("` + aliases + `")`), large},
		"bcrypt cost":             {withMeta(`bcrypt("a", 31)`), "limit of cost 15"},
		"bcrypt count":            {withMeta(`[for a in range(99) : bcrypt("a")]`), "63 hashes"},
		"file":                    {withMeta(`file("large.txt")`), "larger than the limit of 8 MiB"},
		"dynamic": {job("web", `dynamic "spread" {`, "for_each = range(999)", "content {",
			`dynamic "target" {`, "for_each = range(999)", `labels = ["a"]`, "content {}", "}", "}", "}"), large},
	} {
		t.Run(name, func(t *testing.T) {
			repo := files{"web.nomad": tc.text, "db.nomad": job("db")}
			if name == "file" {
				repo["large.txt"] = repeat("a", 8<<20+1)
			}
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			p := load(t, repo, spec.Options{})
			runtime.ReadMemStats(&after)
			faults(t, p.Errors, tc.want)
			equal(t, ids(p.Specs), []string{"default/db"})
			if total := (after.TotalAlloc - before.TotalAlloc) >> 20; total > 512 {
				t.Errorf("allocated %d MiB in all before refusing", total)
			}
		})
	}
}

func TestLargeJobsWithinTheLimits(t *testing.T) {
	dashboard := strings.Repeat(`{"panel": [{"expr": "rate(a[5m]) * -1"}]},`+"\n", 2000)
	s := only(t, files{"web.nomad": "locals {\nports = { for n in range(1000) : \"p${n}\" => { to = n } }\n}\n" + job("web",
		`dynamic "group" {`, "for_each = keys(local.ports)", "labels = [group.value]", "content { count = local.ports[group.value].to }", "}",
		"meta {", "dashboard = <<E\n"+dashboard+"E", strings.Repeat("# -1 - (a\n", 300), "}",
	)}, spec.Options{})
	equal(t, len(s.Job.TaskGroups), 1000)
	equal(t, s.Job.Meta["dashboard"], dashboard)
}

func TestACommitIDThatReadsAsAVastNumberStaysText(t *testing.T) {
	s := only(t, files{"web.nomad": job("web", "meta {",
		`a = format("%s%%%d", "1e99999", 1)`,
		`b = formatlist("%d %s", [1], "1e99999")[0]`,
		`c = convert({ id = "1e99999", n = "1" }, object({ id = string, n = number })).id`, "}",
	)}, spec.Options{})
	equal(t, s.Job.Meta, map[string]string{"a": "1e99999%1", "b": "1 1e99999", "c": "1e99999"})
}
