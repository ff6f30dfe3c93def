package lab

import (
	"testing"

	"github.com/hashicorp/nomad/api"
)

// Config returns new client settings for the cluster. They take nothing from the environment.
func (c *Cluster) Config() *api.Config {
	config := &api.Config{Address: c.Addr, Namespace: c.Namespace, SecretID: c.Token, TLSConfig: &api.TLSConfig{CACert: c.TLS.CA}}
	if c.options.MTLS {
		config.TLSConfig.ClientCert, config.TLSConfig.ClientKey = c.TLS.Cert, c.TLS.Key
	}
	return config
}

// Env returns the NOMAD_* variables that lead a command to the cluster, as NAME=value.
func (c *Cluster) Env() []string { return environment(c.Config()) }

func environment(config *api.Config) []string {
	var env []string
	for _, v := range [][2]string{
		{"NOMAD_ADDR", config.Address},
		{"NOMAD_NAMESPACE", config.Namespace},
		{"NOMAD_TOKEN", config.SecretID},
		{"NOMAD_CACERT", config.TLSConfig.CACert},
		{"NOMAD_CLIENT_CERT", config.TLSConfig.ClientCert},
		{"NOMAD_CLIENT_KEY", config.TLSConfig.ClientKey},
	} {
		if v[1] != "" {
			env = append(env, v[0]+"="+v[1])
		}
	}
	return env
}

// NewToken returns the secret of a new ACL token that has this one policy.
func (c *Cluster) NewToken(t testing.TB, policyHCL string) string {
	t.Helper()
	name := uniqueName()
	_, err := c.API.ACLPolicies().Upsert(&api.ACLPolicy{Name: name, Rules: policyHCL}, nil)
	Must(t, err)
	token, _, err := c.API.ACLTokens().Create(&api.ACLToken{Name: name, Type: "client", Policies: []string{name}}, nil)
	Must(t, err)
	return token.SecretID
}
