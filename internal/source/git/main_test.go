package git

import (
	"encoding/pem"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
)

// TestMain keeps the user's own Git and SSH settings out, and trusts the
// certificate that every httptest server shows.
func TestMain(m *testing.M) {
	home, err := os.MkdirTemp("", "gitsource")
	if err != nil {
		log.Fatal(err)
	}
	server := httptest.NewTLSServer(nil)
	server.Close()
	ca := filepath.Join(home, "ca.pem")
	if err := os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		log.Fatal(err)
	}
	for name, value := range map[string]string{
		"HOME": home, "XDG_CONFIG_HOME": "", "XDG_CACHE_HOME": "", "GIT_CONFIG_NOSYSTEM": "1",
		"SSH_AUTH_SOCK": "", "SSH_KNOWN_HOSTS": "", "SSL_CERT_FILE": ca,
	} {
		if err := os.Setenv(name, value); err != nil {
			log.Fatal(err)
		}
	}
	defer os.RemoveAll(home)
	m.Run()
}
