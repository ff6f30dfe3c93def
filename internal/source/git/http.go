package git

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/transport"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"
)

const (
	connectTimeout = 10 * time.Second
	answerTimeout  = time.Minute
)

// One transport serves all fetches, so that a daemon keeps its connection.
var httpTransport = &http.Transport{
	Proxy:                 http.ProxyFromEnvironment,
	DialContext:           (&net.Dialer{Timeout: connectTimeout}).DialContext,
	TLSHandshakeTimeout:   connectTimeout,
	ResponseHeaderTimeout: answerTimeout,
	IdleConnTimeout:       90 * time.Second,
}

func (f *fetcher) connectHTTP() (session, error) {
	token := ""
	if f.opts.Token != nil {
		var err error
		if token, err = f.opts.Token(); err != nil {
			return nil, fmt.Errorf("reading the Git token: %w", err)
		}
		token = strings.TrimSpace(strings.TrimPrefix(token, string(byteOrderMark)))
	}
	auth := &githttp.BasicAuth{Username: cmp.Or(f.opts.Username, f.from.user), Password: cmp.Or(token, f.from.password)}
	endpoint := f.from.Endpoint // a redirect changes it
	// In https://TOKEN@host the user name is the secret.
	secret := cmp.Or(auth.Password, f.from.user)
	if secret == "" {
		return newHTTPSession(&endpoint, nil)
	}
	f.secrets = append(f.secrets, secret)
	auth.Username = cmp.Or(auth.Username, tokenUser(endpoint.Host))
	return newHTTPSession(&endpoint, auth)
}

func newHTTPSession(endpoint *transport.Endpoint, auth transport.AuthMethod) (session, error) {
	s := &httpSession{}
	var err error
	s.session, err = githttp.NewClient(&http.Client{Transport: s}).NewUploadPackSession(endpoint, auth)
	return s, err
}

// tokenUser is the name that goes with a token. GitHub's apps need this one, and
// GitLab and Gitea take any.
func tokenUser(host string) string {
	if strings.EqualFold(host, "bitbucket.org") {
		return "x-token-auth"
	}
	return "x-access-token"
}
