package lab

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"time"
)

// Certificates are the paths of PEM files: an authority, and a key pair signed by it.
type Certificates struct{ CA, Cert, Key string }

type authority struct {
	dir  string
	cert *x509.Certificate
	key  *ecdsa.PrivateKey
}

func newAuthority(dir string) (*authority, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := certificate("jobctl lab")
	template.IsCA, template.KeyUsage = true, x509.KeyUsageCertSign
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	cert, err := x509.ParseCertificate(der)
	return &authority{dir, cert, key}, errors.Join(err, writePEM(filepath.Join(dir, "ca.pem"), "CERTIFICATE", der))
}

// issue writes a key pair for a role that Nomad checks: server, client or cli.
// A nil authority issues none.
func (a *authority) issue(name, role string) (Certificates, error) {
	if a == nil {
		return Certificates{}, nil
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return Certificates{}, err
	}
	template := certificate(role + ".global.nomad")
	template.DNSNames = []string{template.Subject.CommonName, "localhost"}
	template.IPAddresses = []net.IP{net.IPv4(127, 0, 0, 1)}
	template.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth}
	certDER, certErr := x509.CreateCertificate(rand.Reader, template, a.cert, key.Public(), a.key)
	keyDER, keyErr := x509.MarshalECPrivateKey(key)
	files := Certificates{
		CA:   filepath.Join(a.dir, "ca.pem"),
		Cert: filepath.Join(a.dir, name+".pem"),
		Key:  filepath.Join(a.dir, name+"-key.pem"),
	}
	return files, errors.Join(certErr, keyErr,
		writePEM(files.Cert, "CERTIFICATE", certDER), writePEM(files.Key, "EC PRIVATE KEY", keyDER))
}

func certificate(name string) *x509.Certificate {
	return &x509.Certificate{
		Subject:               pkix.Name{CommonName: name},
		NotBefore:             time.Now().Add(-time.Hour),
		NotAfter:              time.Now().AddDate(1, 0, 0),
		KeyUsage:              x509.KeyUsageDigitalSignature,
		BasicConstraintsValid: true,
	}
}

func writePEM(path, kind string, der []byte) error {
	return os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600)
}
