package cli

import (
	"cmp"
	"errors"
	"strings"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/spec"
)

// connectionFlags are those of the nomad CLI. Each beats its NOMAD_* variable.
// None has the variable as its default, which --help would print.
type connectionFlags struct {
	address, region, namespace string
	token, tokenFile           string
	tls                        api.TLSConfig
}

// registerScope adds only the flags that matter without a cluster.
func (c *connectionFlags) registerScope(cmd *cobra.Command) {
	addFlags(cmd, connectionHeading, func(f *pflag.FlagSet) {
		f.StringVar(&c.namespace, "namespace", "", "`NAME` for jobs that name none (NOMAD_NAMESPACE)")
		f.StringVar(&c.region, "region", "", "`NAME` for jobs that name none (NOMAD_REGION)")
	})
}

func (c *connectionFlags) register(cmd *cobra.Command) {
	c.registerScope(cmd)
	addFlags(cmd, connectionHeading, func(f *pflag.FlagSet) {
		f.StringVar(&c.address, "address", "", "`URL` of a Nomad agent (NOMAD_ADDR)")
		f.StringVar(&c.token, "token", "", "the ACL token's `SECRET` (NOMAD_TOKEN)")
		f.StringVar(&c.tokenFile, "token-file", "", "`FILE` with the ACL token, read again when it changes")
		f.StringVar(&c.tls.CACert, "ca-cert", "", "PEM `FILE` of the CA that signed the agent (NOMAD_CACERT)")
		f.StringVar(&c.tls.CAPath, "ca-path", "", "`DIR` of such files (NOMAD_CAPATH)")
		f.StringVar(&c.tls.ClientCert, "client-cert", "", "PEM `FILE` of a client certificate (NOMAD_CLIENT_CERT)")
		f.StringVar(&c.tls.ClientKey, "client-key", "", "PEM `FILE` of its key (NOMAD_CLIENT_KEY)")
		f.StringVar(&c.tls.TLSServerName, "tls-server-name", "", "`NAME` to expect in the certificate (NOMAD_TLS_SERVER_NAME)")
		f.BoolVar(&c.tls.Insecure, "tls-skip-verify", false, "do not verify the certificate (NOMAD_SKIP_VERIFY)")
	})
}

// config merges the flags over the environment.
func (c *connectionFlags) config() api.Config {
	config := *api.DefaultConfig()
	config.Address = strings.TrimRight(cmp.Or(c.address, config.Address), "/")
	config.Region = cmp.Or(c.region, config.Region)
	config.SecretID = strings.TrimSpace(cmp.Or(c.token, config.SecretID))
	// No job lives in "*": it chooses no namespace.
	if config.Namespace = cmp.Or(c.namespace, config.Namespace); config.Namespace == nomad.AllNamespaces {
		config.Namespace = ""
	}
	tls := config.TLSConfig
	if c.tls.CACert != "" || c.tls.CAPath != "" {
		tls.CACert, tls.CAPath = c.tls.CACert, c.tls.CAPath
	}
	tls.ClientCert = cmp.Or(c.tls.ClientCert, tls.ClientCert)
	tls.ClientKey = cmp.Or(c.tls.ClientKey, tls.ClientKey)
	tls.TLSServerName = cmp.Or(c.tls.TLSServerName, tls.TLSServerName)
	tls.Insecure = tls.Insecure || c.tls.Insecure
	return config
}

// tokenSource is nil unless --token-file is set.
func (c *connectionFlags) tokenSource() nomad.TokenSource {
	if c.tokenFile == "" {
		return nil
	}
	return nomad.TokenFile(c.tokenFile)
}

func (c *connectionFlags) connect() (*api.Client, error) {
	if c.token != "" && c.tokenFile != "" {
		return nil, errors.New("--token and --token-file both give the ACL token; keep one")
	}
	return nomad.Connect(c.config(), c.tokenSource())
}

// scope returns the namespace and region that the user chose, if any.
func (c *connectionFlags) scope(source diff.Source) diff.Key {
	config := c.config()
	var target spec.Target
	if source.Project != nil {
		target = source.Project.Target
	}
	return diff.Key{Region: cmp.Or(target.Region, config.Region), Namespace: cmp.Or(target.Namespace, config.Namespace)}
}
