package objects

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/object"
	"github.com/jobctl/jobctl/internal/object/volume"
)

// readyPatience is how long a node gets to report a new volume, or a healthy CSI plugin.
const readyPatience = time.Minute

type volumes struct{ regional }

func listedVolume(namespace, name string, index, created uint64) *object.Live {
	return &object.Live{Key: object.Key{Kind: object.Volume, Namespace: namespace, Name: name}, Index: index, Created: created}
}

func unlessForbidden(err error) error {
	if errors.Is(err, nomad.ErrForbidden) {
		return nil
	}
	return err
}

// List leaves out a type that the token may not list, since the project may have none of it.
func (s volumes) List(ctx context.Context) (all []*object.Live, err error) {
	everywhere := job.Scope{Region: s.region, Namespace: nomad.AllNamespaces}
	csi, err := s.client.CSIVolumes(ctx, everywhere)
	if unlessForbidden(err) != nil {
		return nil, err
	}
	hosts, err := s.client.HostVolumes(ctx, everywhere)
	if unlessForbidden(err) != nil {
		return nil, err
	}
	for _, v := range csi {
		all = append(all, listedVolume(v.Namespace, v.ID, v.ModifyIndex, v.CreateIndex))
	}
	for _, v := range hosts {
		all = append(all, listedVolume(v.Namespace, v.Name, v.ModifyIndex, v.CreateIndex))
	}
	return all, nil
}

// checkHostVolumes fails if the servers are too old for dynamic host volumes.
func (s volumes) checkHostVolumes(ctx context.Context) error {
	servers, err := s.client.Servers(ctx, s.region)
	if err != nil {
		return err
	}
	return object.NeedsRelease("a dynamic host volume", volume.HostRelease, servers)
}

// Read looks for the declared type first. A volume of the other type counts too, so that
// a changed type does not give the jobs a new, empty volume.
func (s volumes) Read(ctx context.Context, k object.Key, want *object.Object) (*object.Live, error) {
	host := volume.Host{HostVolume: &api.HostVolume{Name: k.Name}}
	first := func() (*object.Live, error) { return s.readCSI(ctx, k) }
	second := func() (*object.Live, error) { return s.readHost(ctx, k, host) }
	if want != nil {
		if declared, ok := want.Body.(volume.Host); ok {
			host, first, second = declared, second, first
		}
	}
	live, err := first()
	if live != nil || (err != nil && want != nil) {
		return live, err
	}
	other, otherErr := second()
	if other != nil {
		return other, nil
	}
	return nil, cmp.Or(err, unlessForbidden(otherErr))
}

func (s volumes) readCSI(ctx context.Context, k object.Key) (*object.Live, error) {
	v, err := s.client.CSIVolume(ctx, k.Scope(s.region), k.Name)
	if v == nil {
		return nil, err
	}
	return volume.LiveCSI(v), nil
}

// noSuchID is read to learn whether an empty list is a forbidden one.
const noSuchID = "00000000-0000-0000-0000-000000000000"

func (s volumes) readHost(ctx context.Context, k object.Key, want volume.Host) (*object.Live, error) {
	scope := k.Scope(s.region)
	stubs, err := s.client.HostVolumes(ctx, scope)
	if err != nil {
		return nil, err
	}
	stub := want.Among(stubs)
	if stub == nil {
		if len(stubs) > 0 {
			return nil, nil
		}
		// Servers before 1.10 answer with a 404 of another kind.
		if _, err := s.client.HostVolume(ctx, scope, noSuchID); errors.Is(err, nomad.ErrForbidden) {
			return nil, err
		}
		return nil, nil
	}
	v, err := s.client.HostVolume(ctx, scope, stub.ID)
	if v == nil {
		return nil, err
	}
	return volume.LiveHost(v), nil
}

func (s volumes) Compare(ctx context.Context, want *object.Object, live *object.Live) (object.Difference, error) {
	if _, host := want.Body.(volume.Host); host && live == nil {
		if err := s.checkHostVolumes(ctx); err != nil {
			return object.Difference{}, err
		}
	}
	return volume.Compare(want, live), nil
}

func (s volumes) Write(ctx context.Context, want *object.Object, live *object.Live) (*object.Live, error) {
	if refusal := volume.Compare(want, live).Refusal; refusal != "" {
		return nil, errors.New(refusal)
	}
	if host, ok := want.Body.(volume.Host); ok {
		return s.writeHost(ctx, want.Scope(s.region), host, live)
	}
	csi := want.Body.(volume.CSI)
	if err := s.writeCSI(ctx, want.Scope(s.region), csi, live); err != nil {
		return nil, maskedError{err, csi.Mask(err.Error())}
	}
	return readBack(ctx, s, want)
}

func (s volumes) writeHost(ctx context.Context, scope job.Scope, want volume.Host, live *object.Live) (*object.Live, error) {
	request := want.New()
	if live != nil {
		request = want.Over(live.Body.(volume.Host))
	}
	write := s.client.CreateHostVolume
	if want.Registered() {
		write = s.client.RegisterHostVolume
	}
	v, err := write(ctx, scope, request.HostVolume)
	if err != nil {
		return nil, err
	}
	id := v.ID
	err = waitFor(ctx, readyPatience, func() (bool, error) {
		v, err = s.client.HostVolume(ctx, scope, id)
		return v == nil || v.State == api.HostVolumeStateReady, err
	})
	if err != nil {
		return nil, err
	}
	if v == nil || v.State != api.HostVolumeStateReady {
		return nil, fmt.Errorf("the volume was written, but its node does not report it ready; see `nomad volume status -type host -namespace %s %s`", scope.Namespace, id)
	}
	return volume.LiveHost(v), nil
}

func (s volumes) writeCSI(ctx context.Context, scope job.Scope, want volume.CSI, live *object.Live) error {
	if err := want.CheckWritable(); err != nil {
		return err
	}
	var plugin *api.CSIPlugin
	err := waitFor(ctx, readyPatience, func() (ok bool, err error) {
		plugin, err = s.client.CSIPlugin(ctx, scope, want.PluginID)
		return serves(plugin), err
	})
	switch {
	case err != nil:
		return err
	case plugin == nil:
		return fmt.Errorf("no CSI plugin %q runs; check plugin_id, and add the plugin's job to the project", want.PluginID)
	case live != nil:
		return s.client.RegisterCSIVolume(ctx, scope, want.CSIVolume)
	case !want.Registered():
		return s.client.CreateCSIVolume(ctx, scope, want.CSIVolume)
	}
	err = s.client.RegisterCSIVolume(ctx, scope, want.CSIVolume)
	if nomad.Doubtful(err) {
		return fmt.Errorf("%w; a file with external_id registers storage that exists, so remove that to have it created", err)
	}
	return err
}

// serves reports whether each part that a plugin has is healthy somewhere.
func serves(p *api.CSIPlugin) bool {
	if p == nil || p.ControllersHealthy+p.NodesHealthy == 0 {
		return false
	}
	lacksController := (p.ControllerRequired || p.ControllersExpected > 0) && p.ControllersHealthy == 0
	lacksNode := p.NodesExpected > 0 && p.NodesHealthy == 0
	return !lacksController && !lacksNode
}

// A maskedError is of the same kind as its cause, and has a text without secrets.
type maskedError struct {
	cause error
	text  string
}

func (e maskedError) Error() string        { return e.text }
func (e maskedError) Is(target error) bool { return errors.Is(e.cause, target) }

func (volumes) Delete(context.Context, *object.Live) error { return ErrNeverDeleted }

func (volumes) DeleteCommand(live *object.Live) string {
	return live.Body.(volume.Body).DeleteCommand()
}
