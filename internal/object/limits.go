package object

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jobctl/jobctl/internal/job/release"
)

// MaxDescription is the most bytes that Nomad takes as a description.
const MaxDescription = 256

// Releases names the release of Nomad that brought a field, or a block with all its fields.
type Releases map[string]string

// Check fails if a server is known to be too old for one of the fields. It would drop it silently.
func (r Releases) Check(fields Fields, servers release.Servers) error {
	for _, path := range slices.Sorted(maps.Keys(fields)) {
		for name, since := range r {
			if path != name && !strings.HasPrefix(path, name+".") {
				continue
			}
			if err := NeedsRelease(name, since, servers); err != nil {
				return err
			}
		}
	}
	return nil
}

// NeedsRelease fails if a server is known to be older than the release that brought something.
func NeedsRelease(what, since string, servers release.Servers) error {
	if servers.Oldest == nil || servers.AllFrom(since) {
		return nil
	}
	return fmt.Errorf("%s needs Nomad %s, and a server runs %s; upgrade the servers, or remove it", what, since, servers.Oldest)
}
