package git

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"golang.org/x/crypto/ssh"
)

const defaultSSHPort = 22

// sshSession runs git-upload-pack over SSH. go-git's own cannot be cancelled,
// so a silent server would hang the caller and keep the cache locked.
type sshSession struct {
	conn   net.Conn
	stop   func() bool
	in     io.WriteCloser
	out    *bufio.Reader
	stderr io.Reader
	asked  bool
}

func connectSSH(ctx context.Context, from remote, opts Options) (session, error) {
	port := strconv.Itoa(cmp.Or(from.Port, defaultSSHPort))
	if from.Port == 0 || from.Port == defaultSSHPort {
		port = cmp.Or(from.ssh.port, port)
	}
	address := net.JoinHostPort(from.ssh.hostname, port)
	config := &ssh.ClientConfig{User: cmp.Or(from.user, opts.Username, from.ssh.user, "git")}
	if err := checkHostKeys(config, address, opts.KnownHosts); err != nil {
		return nil, err
	}
	release, err := offerKeys(config, opts)
	if err != nil {
		return nil, err
	}
	defer release()

	conn, err := (&net.Dialer{Timeout: connectTimeout}).DialContext(ctx, "tcp", address)
	if err != nil && from.ssh.proxied {
		return nil, fmt.Errorf("%w; jobctl does not follow the ProxyJump or ProxyCommand of your SSH configuration, so use HTTPS or a local clone", err)
	}
	if err != nil {
		return nil, err
	}
	s := &sshSession{conn: conn, stop: context.AfterFunc(ctx, func() { _ = conn.Close() })}
	if err := s.start(address, config, from.Path); err != nil {
		_ = s.Close()
		return nil, explainSSH(err, address, config.User)
	}
	return s, nil
}

func (s *sshSession) start(address string, config *ssh.ClientConfig, path string) error {
	if err := s.conn.SetDeadline(time.Now().Add(answerTimeout)); err != nil {
		return err
	}
	conn, channels, requests, err := ssh.NewClientConn(s.conn, address, config)
	if err != nil {
		return err
	}
	command, err := ssh.NewClient(conn, channels, requests).NewSession()
	if err != nil {
		return err
	}
	in, inErr := command.StdinPipe()
	out, outErr := command.StdoutPipe()
	stderr, stderrErr := command.StderrPipe()
	if err := errors.Join(inErr, outErr, stderrErr); err != nil {
		return err
	}
	s.in, s.out, s.stderr = in, bufio.NewReader(out), stderr
	if strings.HasPrefix(path, "/~") {
		path = path[1:]
	}
	return command.Start("git-upload-pack '" + strings.ReplaceAll(path, "'", `'\''`) + "'")
}

func (s *sshSession) AdvertisedReferencesContext(context.Context) (*packp.AdvRefs, error) {
	offer := packp.NewAdvRefs()
	err := offer.Decode(s.out)
	if errors.Is(err, packp.ErrEmptyInput) {
		said, _ := io.ReadAll(io.LimitReader(s.stderr, maxErrorText))
		return nil, fmt.Errorf("the server sent no repository; check the path and the key's access: %s", strings.Join(strings.Fields(string(said)), " "))
	}
	if errors.Is(err, packp.ErrEmptyAdvRefs) || (err == nil && offer.IsEmpty()) {
		return nil, transport.ErrEmptyRemoteRepository
	}
	if err != nil {
		return nil, err
	}
	offer.Capabilities.Delete(capability.ThinPack) // the cache keeps a pack as it comes
	return offer, s.conn.SetDeadline(time.Time{})
}

func (s *sshSession) UploadPack(_ context.Context, request *packp.UploadPackRequest) (*packp.UploadPackResponse, error) {
	s.asked = true
	in := bufio.NewWriter(s.in)
	if err := errors.Join(
		request.UploadRequest.Encode(in),
		request.UploadHaves.Encode(in, false),
		pktline.NewEncoder(in).EncodeString("done\n"),
		in.Flush(),
	); err != nil {
		return nil, err
	}
	response := packp.NewUploadPackResponse(request)
	return response, response.Decode(io.NopCloser(s.out))
}

func (s *sshSession) Close() error {
	s.stop()
	if s.in != nil && !s.asked {
		// Without this goodbye the server logs every poll as a broken connection.
		_ = pktline.NewEncoder(s.in).Flush()
	}
	return s.conn.Close()
}
