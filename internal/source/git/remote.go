package git

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/transport"
)

// remote is a repository's address. Its credentials are kept out of the
// endpoint, since go-git prints endpoints in errors.
type remote struct {
	transport.Endpoint
	user, password string
	// ssh is empty for other protocols.
	ssh sshConfig
}

func parseRemote(url string) (remote, error) {
	endpoint, err := transport.NewEndpoint(strings.TrimSpace(url))
	// A slash in a password ends the host early and leaves the rest in the path.
	if err != nil || (strings.HasPrefix(endpoint.Protocol, "http") && strings.Contains(endpoint.Path, "@")) {
		// The URL may hold a token, and so may the parser's error.
		return remote{}, errors.New("the repository's URL is not valid; write it as https://host/path, git@host:path or a local path, and percent-encode any password in it")
	}
	r := remote{Endpoint: *endpoint, user: endpoint.User, password: endpoint.Password}
	r.User, r.Password = "", ""
	switch r.Protocol {
	case "file":
		if resolved, err := filepath.EvalSymlinks(r.Path); err == nil {
			r.Path = resolved
		}
	case "ssh", "git+ssh", "ssh+git":
		r.Protocol = "ssh"
		r.ssh = readSSHConfig(r.host(), r.user)
	case "http", "https":
		r.Path, _, _ = strings.Cut(r.Path, "?")
		r.Path = strings.TrimRight(r.Path, "/")
	}
	return r, nil
}

func (r remote) local() bool { return r.Protocol == "file" }

// String is safe to show and to store.
func (r remote) String() string {
	if r.local() {
		return r.Path
	}
	return r.Endpoint.String()
}

// host is as the URL has it, which may be an alias in ~/.ssh/config.
func (r remote) host() string { return strings.Trim(r.Host, "[]") }

// An origin is what a snapshot keeps of its remote.
type origin struct {
	// alias is the name by the host as the URL has it.
	name, alias string
	warning     string
}

func (r remote) origin() origin {
	return origin{name: r.name(), alias: r.nameAt(r.host()), warning: r.ssh.warning}
}

// name is the same for every way to reach one repository.
func (r remote) name() string { return r.nameAt(cmp.Or(r.ssh.hostname, r.host())) }

func (r remote) nameAt(host string) string {
	if r.local() {
		return trimGitSuffix(filepath.ToSlash(r.Path))
	}
	host = strings.ToLower(host)
	path := trimGitSuffix(strings.ToLower(strings.TrimLeft(r.Path, "/")))
	switch host {
	case "ssh.github.com", "altssh.gitlab.com", "altssh.bitbucket.org":
		_, host, _ = strings.Cut(host, ".")
	case "ssh.dev.azure.com":
		host, path = "dev.azure.com", strings.TrimPrefix(path, "v3/")
	case "dev.azure.com":
		path = strings.Replace(path, "/_git/", "/", 1)
	}
	return fmt.Sprintf("%s/%s", host, path)
}

func trimGitSuffix(path string) string {
	return strings.TrimRight(strings.TrimSuffix(strings.TrimRight(path, "/"), ".git"), "/")
}
