package git

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// offering puts a server in front of s that offers only one of Git's two kinds of multi_ack,
// or none, and refuses a fetch that does not ask for just that.
func (s *gitServer) offering(t *testing.T, kind string) Options {
	front := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		asked := ""
		for word := range strings.FieldsSeq(string(body)) {
			if strings.HasPrefix(word, "multi_ack") {
				asked = word
			}
		}
		if r.Method == http.MethodPost && asked != kind {
			http.Error(w, "wrong capabilities", http.StatusBadRequest)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		answer := httptest.NewRecorder()
		s.Config.Handler.ServeHTTP(answer, r)
		text := answer.Body.String()
		for _, other := range []string{"multi_ack ", "multi_ack_detailed "} {
			if r.Method == http.MethodGet && other != kind+" " {
				text = strings.Replace(text, other, "x"+other[1:], 1)
			}
		}
		w.Header().Set("Content-Type", answer.Header().Get("Content-Type"))
		_, _ = io.WriteString(w, text)
	}))
	t.Cleanup(front.Close)
	opts := s.opts
	opts.Repo = strings.Replace(opts.Repo, s.URL, front.URL, 1)
	return opts
}

func TestServerThatDemandsMultiACK(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"multi_ack", "multi_ack_detailed", ""} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			s := serveHTTPS(t)
			opts := s.offering(t, kind)
			for _, version := range []string{"1", "2", "3"} {
				s.commit("v", version)
				wantFile(t, open(t, opts), "v", version)
			}
			stored := 0
			for _, index := range s.cached("*.idx") {
				objects, err := packObjects(index)
				must(t, err)
				stored += len(objects)
			}
			if stored != 9 {
				t.Errorf("fetched %d objects of 9", stored)
			}
			s.git("checkout", "-q", "--orphan", "unrelated")
			s.git("branch", "-D", "main")
			s.commit("v", "4")
			s.git("reflog", "expire", "--expire=now", "--all")
			s.git("prune")
			wantFile(t, open(t, opts), "v", "4")
		})
	}
}
