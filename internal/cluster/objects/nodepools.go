package objects

import (
	"context"

	"github.com/jobctl/jobctl/internal/object"
	"github.com/jobctl/jobctl/internal/object/nodepool"
)

type nodePools struct{ regional }

func (s nodePools) List(ctx context.Context) ([]*object.Live, error) {
	all, err := s.client.NodePools(ctx, s.region)
	return eachLive(all, nodepool.Live), err
}

func (s nodePools) Read(ctx context.Context, k object.Key, _ *object.Object) (*object.Live, error) {
	pool, err := s.client.NodePool(ctx, s.region, k.Name)
	if pool == nil {
		return nil, err
	}
	return nodepool.Live(pool), nil
}

func (s nodePools) Compare(ctx context.Context, want *object.Object, live *object.Live) (object.Difference, error) {
	var stored object.Fields
	if live != nil {
		stored = live.Body.(nodepool.Body).Describe().Fields()
	}
	return s.compare(ctx, stored, want.Body.(nodepool.Body).Describe().Fields(), nodepool.Releases)
}

func (s nodePools) Write(ctx context.Context, want *object.Object, _ *object.Live) (*object.Live, error) {
	if err := s.client.PutNodePool(ctx, s.region, want.Body.(nodepool.Body).NodePool); err != nil {
		return nil, err
	}
	return readBack(ctx, s, want)
}

func (nodePools) Delete(context.Context, *object.Live) error { return ErrNeverDeleted }

func (nodePools) DeleteCommand(live *object.Live) string {
	return "nomad node pool delete " + live.Name
}
