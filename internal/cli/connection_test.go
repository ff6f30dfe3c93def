package cli

import (
	"strings"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/spec"
)

func TestTargetAddress(t *testing.T) {
	for _, tc := range []struct {
		target, configured string
		same               bool
	}{
		{"", "https://a.example", true},
		{"https://A.example:443/", "https://me:hunter2@a.example", true},
		{"http://[::1]", "http://[::1]:80", true},
		{"unix:///run/nomad.sock", "unix:///run/nomad.sock", true},
		{"https://a.example", "http://a.example", false},
		{"https://a.example:4646", "https://a.example", false},
		{"https://a.example/one", "https://a.example/two", false},
		{"https://a.example", "https://a.example:hunter2@b.example", false},
		{"https://a.example", "", false},
	} {
		t.Setenv("NOMAD_ADDR", tc.configured)
		err := (&connectionFlags{}).check(spec.Target{Name: "prod", Address: tc.target})
		if (err == nil) != tc.same || (err != nil && strings.Contains(err.Error(), "hunter2")) {
			t.Errorf("%q and %q: %v", tc.target, tc.configured, err)
		}
	}
}

func TestFlagsBeatTheEnvironmentOneByOne(t *testing.T) {
	for name, value := range map[string]string{
		"NOMAD_ADDR": "https://env.example/", "NOMAD_TOKEN": "env\n", "NOMAD_NAMESPACE": "*", "NOMAD_REGION": "env",
		"NOMAD_CACERT": "env.pem", "NOMAD_CLIENT_CERT": "env.crt", "NOMAD_CLIENT_KEY": "env.key", "NOMAD_HTTP_AUTH": "me:word",
	} {
		t.Setenv(name, value)
	}
	c := (&connectionFlags{region: "flag", tls: api.TLSConfig{CAPath: "flag", ClientKey: "flag.key"}}).config()
	got := strings.Join([]string{c.Address, c.SecretID, c.Namespace, c.Region, c.TLSConfig.CACert, c.TLSConfig.CAPath, c.TLSConfig.ClientCert, c.TLSConfig.ClientKey, c.HttpAuth.Password}, ",")
	if want := "https://env.example,env,,flag,,flag,env.crt,flag.key,word"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
