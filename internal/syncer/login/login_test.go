package login

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/nomad/api"
	"golang.org/x/sync/semaphore"

	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }

// trustedJWT sets up the auth method "jwt", and returns a JWT that it accepts.
func trustedJWT(t *testing.T, c *lab.Cluster) string {
	private, err := rsa.GenerateKey(rand.Reader, 2048)
	lab.Must(t, err)
	der, err := x509.MarshalPKIXPublicKey(private.Public())
	lab.Must(t, err)
	_, _, err = c.API.ACLAuthMethods().Create(&api.ACLAuthMethod{
		Name: "jwt", Type: api.ACLAuthMethodTypeJWT, TokenLocality: api.ACLAuthMethodTokenLocalityLocal, MaxTokenTTL: time.Hour,
		Config: &api.ACLAuthMethodConfig{
			JWTValidationPubKeys: []string{string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der}))},
			SigningAlgs:          []string{"RS256"},
		},
	}, nil)
	lab.Must(t, err)
	_, _, err = c.API.ACLBindingRules().Create(&api.ACLBindingRule{AuthMethod: "jwt", BindType: api.ACLBindingRuleBindTypeManagement}, nil)
	lab.Must(t, err)

	encode := base64.RawURLEncoding.EncodeToString
	signed := encode([]byte(`{"alg":"RS256"}`)) + "." + encode(fmt.Appendf(nil, `{"sub":"sync","nbf":1,"exp":%d}`, time.Now().Add(time.Hour).Unix()))
	digest := sha256.Sum256([]byte(signed))
	signature, err := private.Sign(rand.Reader, digest[:], crypto.SHA256)
	lab.Must(t, err)
	return signed + "." + encode(signature)
}

func TestATokenIsRenewedAtHalfItsLife(t *testing.T) {
	c := lab.New(t, lab.Options{ACL: true})
	jwt, file := trustedJWT(t, c), filepath.Join(t.TempDir(), "identity.jwt")
	write := func(content string) { lab.Must(t, os.WriteFile(file, []byte(content+"\n"), 0o600)) }
	write(jwt)

	tokens, err := Tokens(*c.Config(), "jwt", file)
	lab.Must(t, err)
	config := *c.Config()
	config.SecretID = ""
	client, err := nomad.Connect(config, tokens)
	lab.Must(t, err)
	_, _, err = client.ACLTokens().Self(nil)
	lab.Must(t, err)

	now := time.Now()
	s := &session{client: c.API, method: "jwt", jwtFile: file, now: func() time.Time { return now }, turn: semaphore.NewWeighted(1)}
	after := func(d time.Duration) string {
		t.Helper()
		now = now.Add(d)
		token, err := s.token(t.Context())
		lab.Must(t, err)
		return token
	}
	first := after(0)
	if after(29*time.Minute) != first {
		t.Error("logged in again too early")
	}
	second := after(2 * time.Minute)
	if second == first {
		t.Error("did not log in again")
	}

	write(jwt + "x")
	if after(40*time.Minute) != second {
		t.Error("a failed login cost a token that was still good")
	}
	now = now.Add(21 * time.Minute)
	if _, err := s.token(t.Context()); err == nil || !strings.Contains(err.Error(), `auth method "jwt"`) || strings.Contains(err.Error(), jwt) {
		t.Errorf("with an expired token and a bad JWT: %v", err)
	}
	write(jwt)
	if after(retryAfter) == second {
		t.Error("did not recover")
	}
}
