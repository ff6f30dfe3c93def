package cluster

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/nomad/api"
	"golang.org/x/sync/semaphore"

	"github.com/jobctl/jobctl/internal/cluster/cache"
	"github.com/jobctl/jobctl/internal/cluster/ledger"
	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/cluster/objects"
	"github.com/jobctl/jobctl/internal/job/health"
	"github.com/jobctl/jobctl/internal/job/state"
	"github.com/jobctl/jobctl/internal/ptr"
)

// A Cluster is the way to one Nomad cluster and its ledger. It is safe for concurrent use.
type Cluster struct {
	Client *nomad.Client
	Book   *ledger.Book

	nodeLists   cache.Map[string, nodeList]   // by region
	nodeDetails cache.Map[string, nodeDetail] // by ID
	regions     sync.Map                      // of a name to its *objects.Region

	checkSlots *semaphore.Weighted
	// silentNodes holds when a node last kept a request for checks waiting to the end.
	silentNodes sync.Map // of node ID to time.Time
}

type nodeList = map[string]*api.NodeListStub

// A nodeDetail is a node, and the index that it was listed with when it was read.
type nodeDetail struct {
	node   *api.Node
	listed uint64
}

// New returns a Cluster with nothing cached.
func New(client *api.Client) *Cluster {
	c := nomad.New(client)
	return &Cluster{Client: c, Book: ledger.NewBook(c), checkSlots: semaphore.NewWeighted(checkReaders)}
}

// Objects returns the way to a region's objects.
func (c *Cluster) Objects(region string) *objects.Region {
	stored, _ := c.regions.LoadOrStore(region, objects.NewRegion(c.Client, region))
	return stored.(*objects.Region)
}

// Loops that ask at about the same time share one list of nodes. A glance does with an old
// one, since a node that goes down shows in its allocations.
const (
	nodesLife         = 200 * time.Millisecond
	nodesLifeInGlance = 5 * time.Second
)

// nodes returns a region's nodes, or nil if the token may not read them.
func (c *Cluster) nodes(ctx context.Context, region string, life time.Duration) (nodeList, error) {
	return c.nodeLists.Get(ctx, region, cache.For[nodeList](life), func() (nodeList, error) {
		stubs, _, err := c.Client.ListNodes(ctx, region, 0)
		if errors.Is(err, nomad.ErrForbidden) {
			return nil, nil
		}
		return NodesByID(stubs), err
	})
}

// NodesByID indexes a list of nodes. The result is never nil.
func NodesByID(stubs []*api.NodeListStub) map[string]*api.NodeListStub {
	nodes := make(map[string]*api.NodeListStub, len(stubs))
	for _, n := range stubs {
		nodes[n.ID] = n
	}
	return nodes
}

func (c *Cluster) detail(ctx context.Context, region string, stub *api.NodeListStub) (*api.Node, error) {
	// A restored snapshot lowers the index.
	unchanged := func(d nodeDetail, _ time.Duration) bool { return d.listed == stub.ModifyIndex }
	d, err := c.nodeDetails.Get(ctx, stub.ID, unchanged, func() (nodeDetail, error) {
		node, err := c.Client.Node(ctx, region, stub.ID)
		return nodeDetail{node, stub.ModifyIndex}, err
	})
	return d.node, err
}

// Fits reports whether the scheduler would consider a node for a group of job.
func (c *Cluster) Fits(ctx context.Context, region string, job *api.Job, g *api.TaskGroup, stub *api.NodeListStub) (bool, error) {
	if !state.Targets(job, stub) || !state.HasDrivers(g, stub) {
		return false, nil
	}
	if len(state.ConstraintsOf(job, g))+len(g.Volumes) == 0 {
		return true, nil
	}
	n, err := c.detail(ctx, region, stub)
	return n != nil && state.Fits(job, g, n), err
}

// expect fills in the nodes on which a system job should run. Only nodes that
// lack it are looked at closely.
func (c *Cluster) expect(ctx context.Context, s *state.State) error {
	if s.Kind() != state.System || s.Nodes == nil {
		return nil
	}
	s.Expected = map[string][]string{}
	ids := slices.Sorted(maps.Keys(s.Nodes))
	for _, g := range s.Job.TaskGroups {
		name := ptr.Value(g.Name)
		covered := s.Covered(name)
		for _, id := range ids {
			fits := covered[id]
			if !fits && state.CountOf(g) > 0 {
				var err error
				if fits, err = c.Fits(ctx, s.Key.Region, s.Job, g, s.Nodes[id]); err != nil {
					return err
				}
			}
			if fits {
				s.Expected[name] = append(s.Expected[name], id)
			}
		}
	}
	return nil
}

// displaced looks at the nodes on which a sysbatch job has run. Before 1.11 the scheduler
// reports a job that has nothing left to run as it does one that fits nowhere.
func (c *Cluster) displaced(ctx context.Context, s *state.State) (bool, error) {
	if s.Nodes == nil || len(s.With(state.Done)) > 0 || !s.KeptItsResult() {
		return false, nil
	}
	for _, a := range s.Allocs {
		if fits, err := c.stillFits(ctx, s, a); fits || err != nil {
			return false, err
		}
	}
	return true, nil
}

// keptFailures finds the failures that a sysbatch job's live version has inherited.
func (c *Cluster) keptFailures(ctx context.Context, s *state.State) (ids []string, err error) {
	for _, a := range s.EarlierFailures() {
		if g := s.Job.LookupTaskGroup(a.TaskGroup); g == nil || state.CountOf(g) <= 0 {
			continue
		}
		fits, err := c.stillFits(ctx, s, a)
		if err != nil {
			return nil, err
		}
		if fits {
			ids = append(ids, a.ID)
		}
	}
	return ids, nil
}

// stillFits reports whether the live version of an allocation's group fits that allocation's node.
func (c *Cluster) stillFits(ctx context.Context, s *state.State, a health.Alloc) (bool, error) {
	g, node := s.Job.LookupTaskGroup(a.TaskGroup), s.Nodes[a.NodeID]
	if g == nil || node == nil {
		return false, nil
	}
	return c.Fits(ctx, s.Key.Region, s.Job, g, node)
}

// confirmMissing asks the scheduler about the groups whose needs only it can judge.
func (c *Cluster) confirmMissing(ctx context.Context, s *state.State) error {
	if s.Expected == nil || s.Stopped() || s.Active() != nil || len(s.With(state.Old)) > 0 {
		return nil
	}
	doubtful := slices.DeleteFunc(slices.Clone(s.Job.TaskGroups), func(g *api.TaskGroup) bool {
		return !state.JudgedByScheduler(s.Job, g) || len(s.MissingIn(ptr.Value(g.Name))) == 0
	})
	if len(doubtful) == 0 {
		return nil
	}
	run, err := c.Client.DryRun(ctx, s.Key, s.Job)
	if errors.Is(err, nomad.ErrForbidden) || errors.Is(err, nomad.ErrSubmitterToken) {
		return nil
	} else if err != nil || run.Annotations == nil {
		return err
	}
	// Nor is there anything to place on a node that has got its allocation since they were listed.
	if now, _, err := c.Client.Allocations(ctx, s.Key); err != nil || slices.ContainsFunc(now, s.Lacks) {
		return err
	}
	for _, g := range doubtful {
		name := ptr.Value(g.Name)
		failure := run.FailedTGAllocs[name]
		if state.Placements(run.Annotations.DesiredTGUpdates[name], state.System, s.Servers) == 0 && (failure == nil || failure.NodesExhausted == 0) {
			missing := s.MissingIn(name)
			s.Expected[name] = slices.DeleteFunc(s.Expected[name], func(id string) bool { return slices.Contains(missing, id) })
		}
	}
	return nil
}
