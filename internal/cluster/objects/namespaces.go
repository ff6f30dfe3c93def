package objects

import (
	"context"

	"github.com/jobctl/jobctl/internal/object"
	"github.com/jobctl/jobctl/internal/object/namespace"
)

type namespaces struct{ regional }

func (s namespaces) List(ctx context.Context) ([]*object.Live, error) {
	all, err := s.client.Namespaces(ctx, s.region)
	return eachLive(all, namespace.Live), err
}

func (s namespaces) Read(ctx context.Context, k object.Key, _ *object.Object) (*object.Live, error) {
	ns, err := s.client.Namespace(ctx, s.region, k.Name)
	if ns == nil {
		return nil, err
	}
	return namespace.Live(ns), nil
}

func (s namespaces) Compare(ctx context.Context, want *object.Object, live *object.Live) (object.Difference, error) {
	var stored object.Fields
	if live != nil {
		stored = live.Body.(namespace.Body).Describe().Fields()
	}
	return s.compare(ctx, stored, want.Body.(namespace.Body).Describe().Fields(), namespace.Releases)
}

func (s namespaces) Write(ctx context.Context, want *object.Object, _ *object.Live) (*object.Live, error) {
	if err := s.client.PutNamespace(ctx, s.region, want.Body.(namespace.Body).Namespace); err != nil {
		return nil, err
	}
	return readBack(ctx, s, want)
}

func (namespaces) Delete(context.Context, *object.Live) error { return ErrNeverDeleted }

func (namespaces) DeleteCommand(live *object.Live) string {
	return "nomad namespace delete " + live.Name
}
