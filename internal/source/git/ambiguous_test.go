package git

import (
	"strings"
	"testing"
)

func TestANameThatIsATagAndABranchIsTheTagWithAWarning(t *testing.T) {
	server := serveHTTPS(t)
	tagged := server.commit("a", "old")
	server.git("tag", "prod")
	newest := server.commit("a", "new")
	server.git("branch", "prod")
	for _, opts := range []Options{server.opts, {Dir: server.dir}, {Repo: server.dir}} {
		opts.Ref = "prod"
		if s := open(t, opts); s.Commit != tagged || !strings.Contains(s.Warning, "--ref refs/tags/prod or --ref refs/heads/prod") {
			t.Errorf("got commit %s and the warning %q", s.Commit, s.Warning)
		}
		opts.Ref = "refs/heads/prod"
		if s := open(t, opts); s.Commit != newest || s.Warning != "" {
			t.Errorf("got commit %s and the warning %q for the branch", s.Commit, s.Warning)
		}
	}
}
