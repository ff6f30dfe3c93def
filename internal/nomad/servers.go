package nomad

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/nomad/api"
)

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

type cachedServers struct {
	servers Servers
	read    time.Time
}

// serversLife is short, because servers are upgraded while a rollout is paced.
const serversLife = 10 * time.Second

// Servers returns the servers of a region; "" is the agent's own.
func (c *Client) Servers(ctx context.Context, region string) (Servers, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if cached, ok := c.servers[region]; ok && time.Since(cached.read) < serversLife {
		return cached.servers, nil
	}
	var members api.ServerMembers
	err := c.retry(ctx, "listing the servers", func(ctx context.Context) error {
		list, err := c.api.Agent().MembersOpts(Scope{Region: region}.query(ctx))
		if err == nil {
			members = *list
		}
		return err
	})
	if err != nil && !errors.Is(err, ErrForbidden) {
		return Servers{}, err
	}
	servers := summarize(members, cmp.Or(region, members.ServerRegion))
	c.servers[region] = cachedServers{servers, time.Now()}
	return servers, nil
}

func summarize(members api.ServerMembers, region string) Servers {
	s := Servers{Region: region}
	for _, m := range members.Members {
		// A failed server may come back and lead; one that left will not.
		v, err := version.NewVersion(m.Tags["build"])
		if err != nil || m.Status == "left" || m.Tags["region"] != region {
			continue
		}
		if s.Oldest == nil || v.LessThan(s.Oldest) {
			s.Oldest = v
		}
		if s.Newest == nil || v.GreaterThan(s.Newest) {
			s.Newest = v
		}
	}
	return s
}
