package objects

import (
	"context"
	"slices"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/object"
	"github.com/jobctl/jobctl/internal/object/aclpolicy"
)

type policies struct{ regional }

func (s policies) List(ctx context.Context) ([]*object.Live, error) {
	all, err := s.client.Policies(ctx, s.region)
	return eachLive(all, func(p *api.ACLPolicyListStub) *object.Live {
		return &object.Live{Key: aclpolicy.Key(p.Name), Index: p.ModifyIndex, Created: p.CreateIndex}
	}), err
}

func (s policies) Read(ctx context.Context, k object.Key, _ *object.Object) (*object.Live, error) {
	policy, err := s.client.Policy(ctx, s.region, k.Name)
	if policy == nil {
		return nil, err
	}
	return aclpolicy.Live(policy), nil
}

func (policies) Compare(_ context.Context, want *object.Object, live *object.Live) (object.Difference, error) {
	var stored object.Fields
	if live != nil {
		stored = live.Body.(aclpolicy.Body).Fields()
	}
	return object.Difference{Changes: object.Changes(stored, want.Body.(aclpolicy.Body).Fields())}, nil
}

func (s policies) Write(ctx context.Context, want *object.Object, _ *object.Live) (*object.Live, error) {
	if err := s.client.PutPolicy(ctx, s.region, want.Body.(aclpolicy.Body).ACLPolicy); err != nil {
		return nil, err
	}
	return readBack(ctx, s, want)
}

func (s policies) Delete(ctx context.Context, live *object.Live) error {
	return s.client.DeletePolicy(ctx, s.region, live.Name)
}

// RefuseDelete keeps jobctl from locking itself out. A management token has no policies, and
// to any other Nomad lists just its own: those that it names, and those of its roles or its job.
func (s policies) RefuseDelete(ctx context.Context, live *object.Live) (string, error) {
	management, err := s.client.Management(ctx, s.region)
	if management || err != nil {
		return "", err
	}
	own, err := s.List(ctx)
	if !slices.ContainsFunc(own, func(p *object.Live) bool { return p.Key == live.Key }) {
		return "", err
	}
	return "jobctl's own token has this policy, so it is not pruned; restore the file, or run `nomad acl policy delete " + live.Name + "`", nil
}
