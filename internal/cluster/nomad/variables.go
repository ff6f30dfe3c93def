package nomad

import (
	"context"
	"errors"
	"maps"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job"
)

// Variable returns a Variable, or nil if there is none.
func (c *Client) Variable(ctx context.Context, s job.Scope, path string) (*api.Variable, error) {
	v, _, err := get[*api.Variable](ctx, c, "reading the Variable "+path, s, "/v1/var/"+path)
	return v, absent(err)
}

// SwapVariable writes items if the Variable's index is still index, which is 0
// for a new one. It returns what is stored afterwards, whoever wrote it; nil is nothing.
func (c *Client) SwapVariable(ctx context.Context, s job.Scope, path string, items api.VariableItems, index uint64) (stored *api.Variable, won bool, err error) {
	attempts := 0
	err = c.retry(ctx, "writing the Variable "+path, func(ctx context.Context) error {
		attempts++
		v := &api.Variable{Namespace: s.Namespace, Path: path, Items: items, ModifyIndex: index}
		stored, _, err = c.api.Variables().CheckedUpdate(v, writeIn(ctx, s))
		return err
	})
	conflict, lost := errors.AsType[api.ErrCASConflict](err)
	switch {
	case !lost:
		return stored, err == nil, err
	case conflict.Conflict == nil || conflict.Conflict.ModifyIndex == 0:
		return nil, false, nil
	}
	// A write whose reply was lost conflicts with itself when it is repeated.
	return conflict.Conflict, attempts > 1 && maps.Equal(conflict.Conflict.Items, items), nil
}

// DeleteVariable removes a Variable. If that has changed since index, it is left and returned.
func (c *Client) DeleteVariable(ctx context.Context, s job.Scope, path string, index uint64) (*api.Variable, error) {
	err := c.retry(ctx, "deleting the Variable "+path, func(ctx context.Context) error {
		_, err := c.api.Variables().CheckedDelete(path, index, writeIn(ctx, s))
		return err
	})
	if conflict, changed := errors.AsType[api.ErrCASConflict](err); changed {
		return conflict.Conflict, nil
	}
	return nil, err
}
