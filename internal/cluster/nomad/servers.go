package nomad

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/cluster/cache"
	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/release"
)

// serversLife is short, because servers are upgraded while a rollout is paced.
const serversLife = 10 * time.Second

// Servers returns the servers of a region; "" is the agent's own.
func (c *Client) Servers(ctx context.Context, region string) (release.Servers, error) {
	return c.servers.Get(ctx, region, cache.For[release.Servers](serversLife), func() (release.Servers, error) {
		return c.listServers(ctx, region)
	})
}

func (c *Client) listServers(ctx context.Context, region string) (release.Servers, error) {
	var members api.ServerMembers
	err := c.retry(ctx, "listing the servers", func(ctx context.Context) error {
		list, err := c.api.Agent().MembersOpts(queryIn(ctx, job.Scope{Region: region}))
		if err == nil {
			members = *list
		}
		return err
	})
	if err != nil && !errors.Is(err, ErrForbidden) {
		return release.Servers{}, err
	}
	return summarize(members, cmp.Or(region, members.ServerRegion)), nil
}

func summarize(members api.ServerMembers, region string) release.Servers {
	s := release.Servers{Region: region}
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
