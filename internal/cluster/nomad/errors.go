package nomad

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/nomad/api"
)

// The kinds of failure that callers act on. Test for them with errors.Is.
var (
	// ErrNotFound says that Nomad itself has no such thing. A proxy's 404 is not of this kind.
	ErrNotFound  = errors.New("not found")
	ErrForbidden = errors.New("permission denied")
	// ErrConflict says that the cluster is no longer as it was observed.
	ErrConflict = errors.New("changed in Nomad meanwhile")
	// ErrConnection says that the address, the certificates or the token are wrong,
	// so that no request can succeed.
	ErrConnection = errors.New("the connection to Nomad is not set up right")
	// ErrUnavailable says that no answer came. A write may still have happened.
	ErrUnavailable = errors.New("no answer from Nomad")
)

type failure struct {
	kind    error
	message string
}

func (f *failure) Error() string { return f.message }
func (f *failure) Unwrap() error { return f.kind }

// Nomad answers 500 to conflicts, invalid jobs and its own troubles alike.
var (
	conflicts = []string{
		"Enforcing job modify index", "enforcing version", "can't revert to current version", "job scaling blocked",
		"terminal deployment", "healthy allocations", "no canaries to promote", "is not active",
	}
	outages = []string{
		"No cluster leader", "leadership lost", "node is not the leader", "Not ready to serve", "raft is already shutdown",
		"EOF", "connection re", "broken pipe", "i/o timeout", "i/o deadline", "stream closed", "session shutdown", "failed to get conn",
		"timed out enqueuing", "keyring", "no such key", "root key", "deployment watcher not enabled", "watcher is not enabled",
	}
	// notFound holds the whole text of each 404 by which Nomad says that a thing is gone.
	notFound = []string{
		"job not found", "job versions not found", "job source not found", "node not found", "variable not found", "deployment not found", "alloc not found",
		"Namespace not found", "node pool not found", "ACL policy not found", "volume not found", "plugin not found",
	}
	badTokens = []string{"ACL token not found", "ACL token expired", "ACL token is invalid", "Permission denied"}
)

func mentions(body string, phrases []string) bool {
	return slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(body, p) })
}

// explain turns an error of the api package into one that names cause and next step.
func (c *Client) explain(doing string, err error) error {
	if response, ok := errors.AsType[api.UnexpectedResponseError](err); ok {
		return explainResponse(doing, response.StatusCode(), strings.TrimSpace(response.Body()))
	}
	if token, ok := errors.AsType[*tokenError](err); ok {
		return &failure{ErrConnection, token.Error()}
	}
	if _, ok := errors.AsType[api.ErrCASConflict](err); ok {
		return err
	}
	cause := err
	transport, isTransport := errors.AsType[*url.Error](err)
	if isTransport {
		cause = transport.Err
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok || strings.Contains(cause.Error(), "tls: ") || errors.Is(err, http.ErrSchemeMismatch) {
		return &failure{ErrConnection, fmt.Sprintf("no TLS connection to Nomad at %s: %v; check NOMAD_ADDR, NOMAD_CACERT, NOMAD_CLIENT_CERT and NOMAD_CLIENT_KEY", c.Address(), cause)}
	}
	if _, isNet := errors.AsType[net.Error](err); isNet || isTransport || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return &failure{ErrUnavailable, fmt.Sprintf("cannot reach Nomad at %s: %v; check NOMAD_ADDR and that the agent runs", c.Address(), cause)}
	}
	return &failure{ErrConnection, fmt.Sprintf("%s: cannot read the answer of %s: %v; check that NOMAD_ADDR names a Nomad agent", doing, c.Address(), err)}
}

const adviceOnNomadToken = "; check that NOMAD_TOKEN is a valid ACL token whose policy allows this"

func explainResponse(doing string, status int, body string) error {
	body = strings.ReplaceAll(strings.Join(strings.Fields(body), " "), "rpc error: ", "")
	message := doing + ": " + withoutListHeads(body)
	switch {
	case invalid(body):
		return errors.New(message)
	case status == http.StatusForbidden || status == http.StatusUnauthorized || mentions(body, badTokens):
		return &failure{ErrForbidden, message + adviceOnNomadToken}
	case strings.Contains(body, "HTTP request to an HTTPS server"):
		return &failure{ErrConnection, "Nomad expects TLS at this address; use https:// in NOMAD_ADDR"}
	case status == http.StatusNotFound && slices.Contains(notFound, body):
		return &failure{ErrNotFound, message}
	case status == http.StatusNotFound:
		return fmt.Errorf("%s: the answer was 404 %.200q; if there is a proxy in front of Nomad, check its routes", doing, body)
	case mentions(body, conflicts):
		return &failure{ErrConflict, message}
	case status == http.StatusTooManyRequests || status > http.StatusInternalServerError || mentions(body, outages):
		return &failure{outage(status), fmt.Sprintf("%s: Nomad answered %d %s", doing, status, body)}
	case strings.Contains(body, "No path to region"):
		return errors.New("the cluster has no such region; check the job's region, the target's, and NOMAD_REGION")
	case status == http.StatusInternalServerError:
		return &failure{errServer, message}
	}
	return errors.New(message)
}

// listHead starts a list of errors. Nomad nests one in another for each group and task.
var listHead = regexp.MustCompile(`\d+ errors? occurred: \* `)

func withoutListHeads(body string) string {
	if !listHead.MatchString(body) {
		return body
	}
	return strings.ReplaceAll(listHead.ReplaceAllString(body, ""), " * ", "; ")
}

// invalid reports whether a job was found wanting. That text quotes the job, so it may
// mention anything. The one other list is of canaries that cannot be promoted yet.
func invalid(body string) bool {
	return listHead.MatchString(body) && !strings.HasSuffix(body, "healthy allocations")
}

// errBusy is an outage that the agent itself has reported, so its address is right.
var errBusy = fmt.Errorf("%w for now", ErrUnavailable)

func outage(status int) error {
	if status > http.StatusInternalServerError {
		return ErrUnavailable
	}
	return errBusy
}

// errServer is a 500 of no known kind: a refusal if it repeats, a hiccup if not.
var errServer = errors.New("server error")

// Refused reports whether Nomad turned a write down, so that it did not happen.
func Refused(err error) bool {
	return err != nil && !errors.Is(err, ErrUnavailable) && !errors.Is(err, ErrConflict)
}

// Doubtful reports whether the same write may well succeed when it is decided anew.
func Doubtful(err error) bool { return errors.Is(err, errServer) }
