package git

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
)

// httpSession restores the multi_ack capabilities, without which Azure DevOps refuses a
// fetch. go-git reads such answers well when all haves are sent at once, but strikes the
// capabilities from a server's offer. Its switch for that would act on the whole program.
type httpSession struct {
	session
	// start is the first bytes of the server's offer, where the capabilities are.
	start []byte
	// foreign says that the request for the offer succeeded, with another type of content.
	foreign bool
}

func (s *httpSession) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := httpTransport.RoundTrip(request)
	if err != nil || request.Method != http.MethodGet {
		return response, err
	}
	s.foreign = response.StatusCode/100 == 2 && !strings.HasPrefix(response.Header.Get("Content-Type"), "application/x-git-")
	if s.start, err = io.ReadAll(io.LimitReader(response.Body, pktline.MaxPayloadSize)); err != nil {
		_ = response.Body.Close()
		return nil, err
	}
	response.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(s.start), response.Body), response.Body}
	return response, nil
}

func (s *httpSession) AdvertisedReferencesContext(ctx context.Context) (*packp.AdvRefs, error) {
	offer, err := s.session.AdvertisedReferencesContext(ctx)
	if err != nil && s.foreign {
		return nil, errors.New(`the answer is not Git's: it may be a sign-in page, or come from a "dumb" HTTP server; check the URL and the token`)
	}
	if err != nil {
		return nil, err
	}
	_, line, _ := strings.Cut(string(s.start), "\x00")
	line, _, _ = strings.Cut(line, "\n")
	for _, c := range []capability.Capability{capability.MultiACK, capability.MultiACKDetailed} {
		if slices.Contains(strings.Fields(line), c.String()) {
			if err := offer.Capabilities.Set(c); err != nil {
				return nil, err
			}
		}
	}
	return offer, nil
}
