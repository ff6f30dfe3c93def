package spec_test

import (
	"testing"

	"github.com/jobctl/jobctl/spec"
)

func TestTokensAreReadButNeitherHashedNorSubmitted(t *testing.T) {
	for _, tc := range []struct{ file, with, without string }{
		{"web.nomad.hcl", job("web", `consul_token = "c"`, `vault_token = "v"`), job("web")},
		{"web.nomad.json", `{"Job": {"ID": "web", "ConsulToken": "c", "VaultToken": "v"}}`, `{"Job": {"ID": "web", "VaultToken": ""}}`},
	} {
		with, without := only(t, files{tc.file: tc.with}, spec.Options{}), only(t, files{tc.file: tc.without}, spec.Options{})
		consul, vault := with.Tokens()
		equal(t, consul+vault, "cv")
		equal(t, with.Hash(), without.Hash())
		noSecret := func(_, _ string) bool { return false }
		equal(t, with.Submission(with.Job, noSecret) == nil, true)
		equal(t, without.Submission(without.Job, noSecret) == nil, false)
	}
}
