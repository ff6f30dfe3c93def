package objects

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/cluster/cache"
	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/object"
	"github.com/jobctl/jobctl/internal/object/variable"
)

// variables is the Store of Variables.
type variables struct {
	client *nomad.Client
	region string
	// decryptions keeps a watcher from running sops at each look. It is by file, and in memory only.
	decryptions cache.Map[string, decryption]
}

// A decryption is what sops made of the file that has that hash.
type decryption struct {
	hash      string
	plaintext []byte
	err       error
}

// sopsRetry is how long a failure of sops stands, before it is run on the same file again.
const sopsRetry = 30 * time.Second

func (s *variables) List(ctx context.Context) (all []*object.Live, err error) {
	listed, _, err := s.client.ListVariables(ctx, job.Scope{Region: s.region, Namespace: api.AllNamespacesNamespace}, "", 0)
	for _, v := range listed {
		if !strings.HasPrefix(v.Path, variable.ReservedPrefix) {
			k := object.Key{Kind: object.Variable, Namespace: v.Namespace, Name: v.Path}
			all = append(all, &object.Live{Key: k, Index: v.ModifyIndex, Created: v.CreateIndex})
		}
	}
	return all, err
}

func (s *variables) Read(ctx context.Context, k object.Key, _ *object.Object) (*object.Live, error) {
	v, err := s.client.Variable(ctx, k.Scope(s.region), k.Name)
	if v == nil || err != nil {
		return nil, withVariableRule(err, k, "read")
	}
	body := variable.NewBody(v.Items)
	s.hide(body)
	return &object.Live{Key: k, Index: v.ModifyIndex, Created: v.CreateIndex, Body: body}, nil
}

func (*variables) Compare(_ context.Context, want *object.Object, live *object.Live) (object.Difference, error) {
	return variable.Compare(want, live), nil
}

func (s *variables) Decrypt(ctx context.Context, want *object.Object) (*object.Object, error) {
	file := variable.Encrypted(want)
	if file == nil {
		s.hide(want.Body)
		return want, nil
	}
	current := func(d decryption, age time.Duration) bool {
		return d.hash == want.Hash && (d.err == nil || age < sopsRetry)
	}
	d, err := s.decryptions.Get(ctx, want.File, current, func() (decryption, error) {
		plaintext, err := runSops(ctx, file)
		return decryption{want.Hash, plaintext, err}, context.Cause(ctx)
	})
	if err := cmp.Or(err, d.err); err != nil {
		return nil, fmt.Errorf("cannot decrypt %s: %w", want.File, err)
	}
	decrypted, err := variable.Decrypted(want, d.plaintext)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", want.File, err)
	}
	s.hide(decrypted.Body)
	// The key came from a record, and the items must not be compared with another Variable's.
	if want.Name != "" && decrypted.Key != want.Key {
		return nil, fmt.Errorf("%s declares %s, which the plan did not know; plan again", want.File, decrypted.Key)
	}
	return decrypted, nil
}

// hide has the values masked from now on in all that tasks print.
func (s *variables) hide(body object.Body) { s.client.Values.Add(variable.Values(body)...) }

func (s *variables) Write(ctx context.Context, want *object.Object, live *object.Live) (*object.Live, error) {
	items := variable.Items(want)
	if items == nil {
		return nil, fmt.Errorf("%s has not been decrypted", want.File)
	}
	var index uint64
	if live != nil {
		index = live.Index
	}
	stored, won, err := s.client.SwapVariable(ctx, want.Scope(s.region), want.Name, items, index)
	switch {
	case err != nil:
		return nil, withVariableRule(err, want.Key, "write", "write")
	case !won:
		return nil, fmt.Errorf("%s was %w", want.Key, nomad.ErrConflict)
	}
	return &object.Live{Key: want.Key, Index: stored.ModifyIndex, Created: stored.CreateIndex}, nil
}

func (s *variables) Delete(ctx context.Context, live *object.Live) error {
	changed, err := s.client.DeleteVariable(ctx, live.Scope(s.region), live.Name, live.Index)
	// An index of 0 says that it is gone already.
	if changed != nil && changed.ModifyIndex != 0 {
		return fmt.Errorf("%s was %w", live.Key, nomad.ErrConflict)
	}
	return withVariableRule(err, live.Key, "delete", "destroy")
}

// withVariableRule names all that it takes to do something, so that one change of the policy is enough.
func withVariableRule(err error, k object.Key, do string, more ...string) error {
	capabilities := append([]string{"list", "read"}, more...)
	return nomad.NeedsRule(err, do+" "+k.String(), nomad.VariableRule(k.Namespace, k.Name, capabilities...))
}
