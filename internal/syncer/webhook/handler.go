package webhook

import (
	"errors"
	"io"
	"net/http"
	"time"
)

// MaxBody is GitHub's own limit on a payload.
const MaxBody = 25 << 20

// Result is how a request was answered.
type Result string

// The results, as they appear in logs and metrics.
const (
	Accepted     Result = "accepted"
	Unauthorized Result = "unauthorized"
	TooLarge     Result = "too_large"
	Incomplete   Result = "incomplete"
	NoSecret     Result = "no_secret"
)

var answers = map[Result]struct {
	status int
	text   string
}{
	Accepted:     {http.StatusAccepted, "accepted"},
	Unauthorized: {http.StatusUnauthorized, "the signature is missing or wrong; check the webhook's secret, and that it sends application/json"},
	TooLarge:     {http.StatusRequestEntityTooLarge, "the body is larger than 25 MB"},
	Incomplete:   {http.StatusBadRequest, "the body did not arrive whole"},
	NoSecret:     {http.StatusServiceUnavailable, "the webhook's secret cannot be read"},
}

// Handler answers webhooks. The server that mounts it sets the method and the timeouts.
type Handler struct {
	// Secret is asked at each request, so that it can be rotated.
	Secret func() (string, error)
	// Done is told of each request, and must not block.
	Done func(Result)
}

func (h Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	result := h.check(w, r)
	h.Done(result)
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.WriteHeader(answers[result].status)
	_, _ = io.WriteString(w, answers[result].text+"\n")
}

func (h Handler) check(w http.ResponseWriter, r *http.Request) Result {
	secret, err := h.Secret()
	if err != nil || secret == "" {
		return NoSecret
	}
	if r.ContentLength > MaxBody {
		return TooLarge
	}
	proofs := proofsIn(r.Header, secret, time.Now())
	if len(proofs) == 0 {
		return Unauthorized
	}
	// The body goes straight into the hashes, so a stranger's request holds no memory.
	var sinks []io.Writer
	for _, p := range proofs {
		sinks = append(sinks, p.body)
	}
	if _, err := io.Copy(io.MultiWriter(sinks...), http.MaxBytesReader(w, r.Body, MaxBody)); err != nil {
		if _, over := errors.AsType[*http.MaxBytesError](err); over {
			return TooLarge
		}
		return Incomplete
	}
	for _, p := range proofs {
		if p.holds() {
			return Accepted
		}
	}
	return Unauthorized
}
