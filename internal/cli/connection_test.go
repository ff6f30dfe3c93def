package cli

import (
	"strings"
	"testing"

	"github.com/hashicorp/nomad/api"
)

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
