package source

import (
	"fmt"
	"net"
	"net/url"
	"strings"

	"github.com/jobctl/jobctl/spec"
)

// checkAddress refuses any cluster but the target's. The target never supplies the
// address, since whoever can write to the repository would then get the token.
func (o Options) checkAddress(target spec.Target) error {
	want, got := canonicalAddress(target.Address), canonicalAddress(o.Address)
	if target.Address == "" || want == got {
		return nil
	}
	found := "jobctl would connect to " + got
	if o.DefaultAddress {
		found = "NOMAD_ADDR is not set"
	}
	return fmt.Errorf("target %q is for the cluster at %s, but %s; set NOMAD_ADDR or --address to it, or choose another --target", target.Name, want, found)
}

// canonicalAddress spells equal addresses alike, and leaves any password out.
func canonicalAddress(address string) string {
	u, err := url.Parse(address)
	if err != nil || u.Opaque != "" {
		return address[strings.LastIndex(address, "@")+1:]
	}
	host := strings.ToLower(u.Host)
	if port, web := map[string]string{"http": "80", "https": "443"}[u.Scheme]; web && u.Port() == "" {
		host = net.JoinHostPort(strings.ToLower(u.Hostname()), port)
	}
	return (&url.URL{Scheme: u.Scheme, Host: host, Path: strings.TrimRight(u.Path, "/")}).String()
}
