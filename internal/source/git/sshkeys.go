package git

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	gitssh "github.com/go-git/go-git/v5/plumbing/transport/ssh"
	"github.com/skeema/knownhosts"
	sshagent "github.com/xanzy/ssh-agent"
	"golang.org/x/crypto/ssh"
)

func checkHostKeys(config *ssh.ClientConfig, address, file string) error {
	var files []string
	if file != "" {
		if _, err := os.Stat(file); err != nil {
			return fmt.Errorf("--known-hosts: %w", err)
		}
		files = []string{file}
	}
	known, err := gitssh.NewKnownHostsDb(files...)
	if err != nil {
		return fmt.Errorf("cannot check the server's host key (%w); save it with ssh-keyscan and name that file with --known-hosts", err)
	}
	config.HostKeyCallback = known.HostKeyCallback()
	// Otherwise the server may show a kind of key that the file does not have.
	config.HostKeyAlgorithms = known.HostKeyAlgorithms(address)
	return nil
}

// offerKeys uses the key in opts, or else the agent's keys and then the usual
// files. Call release once the handshake is over.
func offerKeys(config *ssh.ClientConfig, opts Options) (release func(), err error) {
	release = func() {}
	if opts.SSHKey != "" {
		key, err := readKey(opts.SSHKey, opts.SSHPassphrase)
		config.Auth = []ssh.AuthMethod{ssh.PublicKeys(key)}
		return release, err
	}
	var keys []ssh.Signer
	if agent, conn, err := sshagent.New(); err == nil {
		keys, _ = agent.Signers() // the files may still do
		if conn != nil {
			release = func() { _ = conn.Close() }
		}
	}
	if home, err := os.UserHomeDir(); err == nil {
		for _, name := range []string{"id_ed25519", "id_ecdsa", "id_rsa"} {
			if key, err := readKey(filepath.Join(home, ".ssh", name), opts.SSHPassphrase); err == nil {
				keys = append(keys, key)
			}
		}
	}
	if len(keys) == 0 {
		release()
		return nil, errors.New("no SSH key; name one with --ssh-key, or add one to ssh-agent")
	}
	config.Auth = []ssh.AuthMethod{ssh.PublicKeys(keys...)}
	return release, nil
}

func readKey(file, passphrase string) (ssh.Signer, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("--ssh-key: %w", err)
	}
	data = bytes.TrimPrefix(data, byteOrderMark)
	key, err := ssh.ParsePrivateKey(data)
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked {
		if passphrase == "" {
			return nil, fmt.Errorf("the SSH key %s has a passphrase; set JOBCTL_SSH_PASSPHRASE, or use ssh-agent", file)
		}
		key, err = ssh.ParsePrivateKeyWithPassphrase(data, []byte(passphrase))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use %s as a private SSH key: %w", file, err)
	}
	return key, nil
}

func explainSSH(err error, address, user string) error {
	switch {
	case knownhosts.IsHostUnknown(err):
		return fmt.Errorf("the host key of %s is not known; check it, then add it to known_hosts with ssh-keyscan", address)
	case knownhosts.IsHostKeyChanged(err):
		return fmt.Errorf("the host key of %s differs from the one in known_hosts; find out why before you replace it", address)
	case strings.Contains(err.Error(), "unable to authenticate"):
		return fmt.Errorf("%s refused the SSH key for user %q; check that the key may read this repository, and give an IdentityFile as --ssh-key", address, user)
	}
	return err
}
