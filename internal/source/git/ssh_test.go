package git

import (
	"context"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	sshserver "github.com/gliderlabs/ssh"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
	"golang.org/x/crypto/ssh/knownhosts"
)

type testKey struct {
	private ed25519.PrivateKey
	ssh.Signer
}

func newKey(t *testing.T) testKey {
	_, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	signer, err := ssh.NewSignerFromKey(private)
	must(t, err)
	return testKey{private, signer}
}

func tempFile(t *testing.T, data []byte) string {
	name := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(name, data, 0o600))
	return name
}

func (k testKey) file(t *testing.T, passphrase string) string {
	block, err := ssh.MarshalPrivateKey(k.private, "")
	if passphrase != "" {
		block, err = ssh.MarshalPrivateKeyWithPassphrase(k.private, "", []byte(passphrase))
	}
	must(t, err)
	return tempFile(t, pem.EncodeToMemory(block))
}

func (k testKey) knownAs(t *testing.T, address string) string {
	return tempFile(t, []byte(knownhosts.Line([]string{address}, k.PublicKey())+"\n"))
}

func listen(t *testing.T, network, address string) net.Listener {
	listener, err := net.Listen(network, address)
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

// serveSSH serves f to the holder of user. Like most servers it has two host
// keys, and the client knows only one.
func serveSSH(t *testing.T, f fixture, user testKey) (opts Options, address string) {
	host := newKey(t)
	other, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	otherSigner, err := ssh.NewSignerFromKey(other)
	must(t, err)
	server := &sshserver.Server{
		HostSigners: []sshserver.Signer{otherSigner, host.Signer},
		PublicKeyHandler: func(ctx sshserver.Context, key sshserver.PublicKey) bool {
			return ctx.User() == "git" && sshserver.KeysEqual(key, user.PublicKey())
		},
		Handler: func(s sshserver.Session) {
			cmd := exec.Command("git", "upload-pack", s.Command()[1])
			cmd.Stdout, cmd.Stderr = s, s.Stderr()
			in, _ := cmd.StdinPipe()
			go func() { _, _ = io.Copy(in, s); _ = in.Close() }()
			_ = cmd.Run()
			_ = s.Exit(cmd.ProcessState.ExitCode())
		},
	}
	listener := listen(t, "tcp", "127.0.0.1:0")
	go func() { _ = server.Serve(listener) }()
	address = listener.Addr().String()
	return Options{Repo: "ssh://git@" + address + f.dir, KnownHosts: host.knownAs(t, address), CacheDir: t.TempDir()}, address
}

func TestSSHWithAKey(t *testing.T) {
	t.Parallel()
	f, key := newFixture(t), newKey(t)
	opts, address := serveSSH(t, f, key)
	opts.SSHKey = key.file(t, "")
	wantError(t, openError(t, opts), "no commits")
	for _, version := range []string{"1", "2", "3"} {
		f.commit("v", version)
		wantFile(t, open(t, opts), "v", version)
	}
	f.git("commit", "-q", "--amend", "-m", "Rewritten")
	if got := open(t, opts).Subject; got != "Rewritten" {
		t.Errorf("after a force-push: %q", got)
	}

	opts.CacheDir = t.TempDir()
	locked := opts
	locked.SSHKey, locked.SSHPassphrase = key.file(t, "open sesame"), "open sesame"
	wantFile(t, open(t, locked), "v", "3")

	for want, change := range map[string]func(*Options){
		"is not known":                    func(o *Options) { o.KnownHosts = tempFile(t, nil) },
		"differs from the one":            func(o *Options) { o.KnownHosts = newKey(t).knownAs(t, address) },
		"--known-hosts":                   func(o *Options) { o.KnownHosts += "-gone" },
		"refused the SSH key":             func(o *Options) { o.SSHKey = newKey(t).file(t, "") },
		"has a passphrase":                func(o *Options) { o.SSHKey = locked.SSHKey },
		"as a private SSH key":            func(o *Options) { o.SSHKey = tempFile(t, ssh.MarshalAuthorizedKey(key.PublicKey())) },
		"no SSH key":                      func(o *Options) { o.SSHKey = "" },
		"it's' does not appear to be a g": func(o *Options) { o.Repo += "/it's" },
	} {
		wrong := opts
		change(&wrong)
		wantError(t, openError(t, wrong), want)
	}
}

func TestSSHWithAnAgent(t *testing.T) {
	f, key := newFixture(t), newKey(t)
	f.commit("v", "1")
	keyring := agent.NewKeyring()
	must(t, keyring.Add(agent.AddedKey{PrivateKey: key.private}))
	socket := listen(t, "unix", filepath.Join(t.TempDir(), "s"))
	hungUp := make(chan struct{})
	go func() {
		defer close(hungUp)
		if conn, err := socket.Accept(); err == nil {
			_ = agent.ServeAgent(keyring, conn)
		}
	}()
	t.Setenv("SSH_AUTH_SOCK", socket.Addr().String())
	opts, _ := serveSSH(t, f, key)
	wantFile(t, open(t, opts), "v", "1")
	<-hungUp // a daemon would otherwise leak a connection with every poll
}

func TestCancelEndsAFetchOverSSH(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	silent := listen(t, "tcp", "127.0.0.1:0")
	go func() {
		if conn, err := silent.Accept(); err == nil {
			cancel()
			_, _ = io.Copy(io.Discard, conn)
		}
	}()
	opts := Options{Repo: "ssh://" + silent.Addr().String() + "/r", SSHKey: newKey(t).file(t, ""), KnownHosts: tempFile(t, nil), CacheDir: t.TempDir()}
	if _, err := Open(ctx, opts); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
