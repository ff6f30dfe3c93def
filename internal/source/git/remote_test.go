package git

import (
	"strings"
	"testing"
)

func TestProjectNameIsTheSameForEveryURL(t *testing.T) {
	for want, urls := range map[string][]string{
		"github.com/acme/infra": {
			"https://github.com/acme/infra", "https://GitHub.com/Acme/Infra.git/", "git@github.com:acme/infra.git",
			"ssh://git@github.com/acme/infra.git", "ssh://git@ssh.github.com:443/acme/infra", "git+ssh://git@github.com/acme/infra",
			"https://s3cret@github.com/acme/infra", "https://ci:s3cret@github.com:443/acme/infra.git", "https://github.com/acme/infra?token=s3cret",
		},
		"git.example.com/a/b/c":        {"http://git.example.com:3000/a/b/c.git", "ssh://git@git.example.com:2222/a/b/c.git"},
		"dev.azure.com/acme/ops/infra": {"https://acme@dev.azure.com/acme/ops/_git/infra", "git@ssh.dev.azure.com:v3/acme/ops/infra"},
		"/srv/git/infra":               {"/srv/git/infra.git", "file:///srv/git/infra/.git", "/srv/git/infra/"},
	} {
		for _, url := range urls {
			from, err := parseRemote(url)
			if err != nil || from.name() != want || strings.Contains(from.String(), "s3cret") {
				t.Errorf("%s: got %q shown as %q, %v; want %q", url, from.name(), from, err, want)
			}
		}
	}
}

func TestInvalidURLsAreNotRepeated(t *testing.T) {
	for _, url := range []string{"https://ci:s3cret%zz@example.com/r", "https://ci:s3cret/x@example.com/r", "https://s3cret/x@example.com/r", "https://ci:12/s3cret@example.com/r"} {
		if _, err := parseRemote(url); err == nil || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s: got %v", url, err)
		}
	}
}
