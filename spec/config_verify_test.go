package spec_test

import (
	"testing"
	"time"

	"github.com/jobctl/jobctl/spec"
)

func TestVerifyBlocksAddUp(t *testing.T) {
	plain := only(t, files{"web.nomad.hcl": job("web")}, spec.Options{})
	verified := only(t, files{"web.nomad.hcl": job("web"), "jobctl.hcl": `
rollout "*" {
  verify "soak" { duration = "1h" }
  verify "smoke" { job = "smoke-test" }
}
rollout "web" {
  verify "soak" { duration = "10m" }
  verify "errors" {
    query = "errors{id=~\"$allocs\"}"
    max   = 0
  }
}`}, spec.Options{})
	equal(t, verified.Settings.Verify, []spec.Verification{
		{Name: "soak", Duration: 10 * time.Minute},
		{Name: "smoke", Job: "smoke-test"},
		{Name: "errors", Query: `errors{id=~"$allocs"}`, Max: spec.Bound{Set: true}, Interval: 30 * time.Second, Duration: 5 * time.Minute},
	})
	equal(t, verified.Hash(), plain.Hash())
}

func TestBadVerifyBlocks(t *testing.T) {
	for body, want := range map[string]string{
		``:                                          "is empty",
		`query = "up"`:                              "no bound",
		`max = 1`:                                   "only go with a query",
		"query = \"up\"\nmin = 2\nmax = 1":          "no value would pass",
		"query = \"up\"\nmax = 1\njob = \"x\"":      "both a query and a job",
		"job = \"x\"\nduration = \"1m\"":            "as long as its job runs",
		"query = \"up{j=$job}\"\nmax = 1":           "in quotes",
		"query = \"up\"\nmax = \"1%\"":              "must be a number",
		`duration = 5`:                              "whole seconds",
		`duration = "-5m"`:                          "whole seconds",
		`duratoin = "5m"`:                           `"duration"`,
		"job = \"x\"\n}\nverify \"v\" {\njob=\"y\"": "already has",
	} {
		f := files{"web.nomad.hcl": job("web"), "jobctl.hcl": "rollout \"web\" {\nverify \"v\" {\n" + body + "\n}\n}\n"}
		_, err := spec.Load(f.fs(), spec.Options{})
		contains(t, err, "jobctl.hcl:", want)
	}
}
