package git

import (
	"fmt"
	"net"
	"strings"
	"testing"
)

func newHome(t *testing.T) fixture {
	home := fixture{t, tempDir(t)}
	t.Setenv("HOME", home.dir)
	return home
}

func TestSSHConfigIsReadAroundMatchLines(t *testing.T) {
	home := newHome(t)
	home.write(".ssh/conf.d/work", "Host work\nHostName example.com\n")
	exec := fmt.Sprintf("Match exec \"touch %s\"", home.path("ran"))
	for text, want := range map[string]struct{ found, warning string }{
		"Match host other\nPort 1\nHost work\nHostName example.com":                             {found: "example.com::"},
		"\ufeffHost a w?rk # ours\r\n  hostname=\"%h.example.com\"\r\nMatch all\r\nUser ci\r\n": {found: "work.example.com::ci"},
		"Include conf.d/*\nMatch host *.com,!a.com originalhost=work\nPort 2\nPort 3":           {found: "example.com:2:"},
		"Match !host work\nInclude ~/.ssh/conf.d/work\nHost * !work\nPort 1":                    {found: "work::"},
		"User ci\nMatch user ci\nPort 2":                                                        {found: "work:2:ci"},
		exec + "\nIdentityAgent none\nHost work\nPort 2":                                        {found: "work:2:"},
		exec + " host other\nPort 1":                                                            {found: "work::"},
		"\n" + exec + " host work\nPort 1\nHost work\nPort 2":                                   {"work:2:", "config:2: `Match exec`"},
		"Match final all\nInclude conf.d/work":                                                  {"work::", "config:1: `Match final`"},
		"Include config\nPort 2":                                                                {found: "work:2:"},
	} {
		home.write(".ssh/config", text)
		c := readSSHConfig("work", "")
		warned, _, _ := strings.Cut(strings.TrimPrefix(c.warning, home.path(".ssh")+"/"), " is not evaluated")
		if got := c.hostname + ":" + c.port + ":" + c.user; got != want.found || warned != want.warning {
			t.Errorf("%q: got %s, %q; want %+v", text, got, c.warning, want)
		}
	}
	if exists(home.dir, "ran") {
		t.Error("Match exec was run")
	}
}

func TestFetchThroughAnSSHAlias(t *testing.T) {
	home, f, key := newHome(t), newFixture(t), newKey(t)
	f.commit("v", "1")
	opts, address := serveSSH(t, f, key)
	host, port, err := net.SplitHostPort(address)
	must(t, err)
	home.write(".ssh/config", "Match exec true\nPort 1\nHost localhost\nHostName "+host+"\nMatch host "+host+"\nPort "+port)
	opts.Repo, opts.SSHKey = "ssh://localhost"+f.dir, key.file(t, "")
	if c := readSSHConfig("localhost", ""); c.port != port {
		t.Fatalf("got %+v", c)
	}
	s, path := open(t, opts), strings.ToLower(f.dir)
	if s.Project != host+path || s.AliasProject != "localhost"+path || !strings.Contains(s.Warning, "Match exec") {
		t.Errorf("got %+v", s)
	}
	opts.SSHKey = newKey(t).file(t, "")
	wantError(t, openError(t, opts), "Match exec")
}

func TestAFailedConnectionNamesTheJumpHostThatWasNotUsed(t *testing.T) {
	home, key := newHome(t), newKey(t)
	opts, _ := serveSSH(t, newFixture(t), key)
	closed, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	must(t, closed.Close())
	home.write(".ssh/config", "Host 127.*\nProxyJump bastion")
	opts.Repo, opts.SSHKey = "ssh://"+closed.Addr().String()+"/infra.git", key.file(t, "")
	wantError(t, openError(t, opts), "ProxyJump")
}
