// Package release compares the versions of Nomad's agents with a release.
package release

import "github.com/hashicorp/go-version"

// Servers describes the servers of a region. The versions are nil when the token
// may not read them.
type Servers struct {
	Region         string
	Oldest, Newest *version.Version
}

// AnyFrom reports whether some server is known to be of this release or a later one.
func (s Servers) AnyFrom(release string) bool { return from(s.Newest, release) }

// AllFrom reports whether every server is known to be of this release or a later one.
func (s Servers) AllFrom(release string) bool { return from(s.Oldest, release) }

// Before reports whether an agent's version is known to be older than a release.
func Before(agent, release string) bool {
	v, err := version.NewVersion(agent)
	return err == nil && !from(v, release)
}

func from(v *version.Version, release string) bool {
	return v != nil && v.Core().GreaterThanOrEqual(version.Must(version.NewVersion(release)))
}
