package webhook

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"time"
)

// GitHub's documentation gives these three as an example.
const (
	secret = "It's a Secret to Everybody"
	body   = "Hello, World!"
	digits = "757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
)

type headers map[string]string

func post(secret string, sent headers, body io.Reader) (int, Result) {
	var result Result
	handler := Handler{Secret: func() (string, error) { return secret, nil }, Done: func(r Result) { result = r }}
	request, response := httptest.NewRequest(http.MethodPost, "/webhook", body), httptest.NewRecorder()
	for name, value := range sent {
		request.Header.Set(name, value)
	}
	handler.ServeHTTP(response, request)
	return response.Code, result
}

func gitlabSigned(key string, age time.Duration) headers {
	timestamp := fmt.Sprint(time.Now().Add(-age).Unix())
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte("msg-1." + timestamp + "." + body))
	return headers{
		"webhook-id": "msg-1", "webhook-timestamp": timestamp,
		"webhook-signature": "v1,b2xk v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil)),
	}
}

func TestEachHostsProof(t *testing.T) {
	for host, tc := range map[string]struct {
		secret string
		sent   headers
	}{
		"GitHub":               {secret, headers{"X-Hub-Signature-256": "sha256=" + digits, "X-Hub-Signature": "sha1=" + digits[:40]}},
		"Bitbucket":            {secret, headers{"X-Hub-Signature": "sha256=" + digits}},
		"Gitea":                {secret, headers{"X-Gitea-Signature": digits}},
		"Forgejo":              {secret, headers{"X-Forgejo-Signature": digits}},
		"GitLab token":         {secret, headers{"X-Gitlab-Token": secret}},
		"GitLab signing token": {"whsec_" + base64.StdEncoding.EncodeToString([]byte("key")), gitlabSigned("key", time.Minute)},
	} {
		t.Run(host, func(t *testing.T) {
			if status, result := post(tc.secret, tc.sent, strings.NewReader(body)); status != 202 || result != Accepted {
				t.Errorf("got %d %s", status, result)
			}
			if status, _ := post("another secret", tc.sent, strings.NewReader(body)); status != 401 {
				t.Errorf("with another secret: %d", status)
			}
			if status, _ := post(tc.secret, tc.sent, strings.NewReader(body+" ")); status != 401 && host != "GitLab token" {
				t.Errorf("with another body: %d", status)
			}
		})
	}
}

func TestWhatIsNoProof(t *testing.T) {
	for name, sent := range map[string]headers{
		"nothing":           {},
		"an empty one":      {"X-Hub-Signature-256": "sha256=", "X-Gitea-Signature": "", "X-Gitlab-Token": ""},
		"half a signature":  {"X-Gitea-Signature": digits[:32]},
		"no algorithm":      {"X-Hub-Signature-256": digits},
		"another algorithm": {"X-Hub-Signature": "sha1=" + digits},
		"half the token":    {"X-Gitlab-Token": secret[:10]},
		"an old delivery":   gitlabSigned(secret, time.Hour),
		"a future delivery": gitlabSigned(secret, -time.Hour),
	} {
		if status, result := post(secret, sent, strings.NewReader(body)); status != 401 || result != Unauthorized {
			t.Errorf("%s: got %d %s", name, status, result)
		}
	}
	if status, _ := post("", headers{"X-Gitlab-Token": ""}, nil); status != 503 {
		t.Errorf("an empty secret: got %d", status)
	}
}

func TestBodyLimit(t *testing.T) {
	full := strings.Repeat("x", MaxBody)
	for name, tc := range map[string]struct {
		body io.Reader
		want int
	}{
		"at the limit":        {strings.NewReader(full), 202},
		"declared too large":  {strings.NewReader(full + "x"), 413},
		"too large, streamed": {io.MultiReader(strings.NewReader(full), strings.NewReader("x")), 413},
		"cut off":             {iotest.ErrReader(errors.New("reset")), 400},
	} {
		if status, _ := post(secret, headers{"X-Gitlab-Token": secret}, tc.body); status != tc.want {
			t.Errorf("%s: got %d, want %d", name, status, tc.want)
		}
	}
}

func TestExamplePostReceiveHook(t *testing.T) {
	for _, program := range []string{"curl", "openssl"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("the hook needs %s", program)
		}
	}
	results := make(chan Result, 1)
	server := httptest.NewServer(Handler{Secret: func() (string, error) { return secret, nil }, Done: func(r Result) { results <- r }})
	defer server.Close()
	hooks, err := filepath.Abs("../../../examples/git")
	dir := t.TempDir()
	if err := errors.Join(err, os.WriteFile(filepath.Join(dir, "secret"), []byte(secret+"\n"), 0o600)); err != nil {
		t.Fatal(err)
	}
	push := exec.Command("sh", "-ec", `
		git init -q --bare server.git
		git -C server.git config core.hooksPath "$1"
		git -C server.git config jobctl.url "$2"
		git -C server.git config jobctl.secretFile "$PWD/secret"
		git init -q clone
		git -C clone -c user.name=Test -c user.email=test@example.com commit -q --allow-empty -m First
		git -C clone push -q ../server.git HEAD:refs/heads/main`, "sh", hooks, server.URL)
	push.Dir = dir
	push.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
	out, err := push.CombinedOutput()
	if err != nil || len(results) == 0 || <-results != Accepted {
		t.Errorf("the push did not wake the handler: %v\n%s", err, out)
	}
}
