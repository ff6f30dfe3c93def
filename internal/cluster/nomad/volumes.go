package nomad

import (
	"context"
	"encoding/json"
	"io"
	"net/url"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job"
)

// provisioning is how long a plugin may take over a volume, while Nomad holds back its answer.
const provisioning = 5 * time.Minute

// provision makes a write once. After a lost reply, only a fresh look tells whether the volume is there.
func (c *Client) provision(ctx context.Context, s job.Scope, path string, request, reply any) error {
	return c.once(ctx, "Nomad refuses the volume", provisioning, func(ctx context.Context) error {
		_, err := c.api.Raw().Write(path, request, reply, writeIn(ctx, s))
		return err
	})
}

// HostVolumes lists dynamic host volumes. The list is empty if the token may not read them,
// and before Nomad 1.10.
func (c *Client) HostVolumes(ctx context.Context, s job.Scope) (all []*api.HostVolumeStub, err error) {
	err = c.retry(ctx, "listing the host volumes", func(ctx context.Context) error {
		body, err := c.api.Raw().Response("/v1/volumes?type=host", queryIn(ctx, s))
		if err != nil {
			return err
		}
		defer body.Close()
		// Those older servers answer with no body, which the api package takes for a lost connection.
		data, err := io.ReadAll(body)
		if err != nil || len(data) == 0 {
			return err
		}
		return json.Unmarshal(data, &all)
	})
	return all, mayNotReadHostVolumes(err, s)
}

// HostVolume returns a dynamic host volume, or nil if there is none.
func (c *Client) HostVolume(ctx context.Context, s job.Scope, id string) (*api.HostVolume, error) {
	v, _, err := get[*api.HostVolume](ctx, c, "reading the host volume", s, "/v1/volume/host/"+url.PathEscape(id))
	return v, mayNotReadHostVolumes(absent(err), s)
}

func mayNotReadHostVolumes(err error, s job.Scope) error {
	return NeedsRule(err, "read host volumes", rule("namespace", s.Namespace, "host-volume-read"))
}

// CreateHostVolume has a plugin create a volume, or update the one with its ID.
func (c *Client) CreateHostVolume(ctx context.Context, s job.Scope, v *api.HostVolume) (*api.HostVolume, error) {
	var reply api.HostVolumeCreateResponse
	err := c.provision(ctx, s, "/v1/volume/host/create", &api.HostVolumeCreateRequest{Volume: v}, &reply)
	return reply.Volume, NeedsRule(err, "create host volumes", rule("namespace", s.Namespace, "host-volume-create"))
}

// RegisterHostVolume makes a volume of a node's folder, or updates the one with its ID.
func (c *Client) RegisterHostVolume(ctx context.Context, s job.Scope, v *api.HostVolume) (*api.HostVolume, error) {
	var reply api.HostVolumeRegisterResponse
	err := c.provision(ctx, s, "/v1/volume/host/register", &api.HostVolumeRegisterRequest{Volume: v}, &reply)
	return reply.Volume, NeedsRule(err, "register host volumes", rule("namespace", s.Namespace, "host-volume-register"))
}

// CSIVolumes lists CSI volumes.
func (c *Client) CSIVolumes(ctx context.Context, s job.Scope) ([]*api.CSIVolumeListStub, error) {
	all, _, err := get[[]*api.CSIVolumeListStub](ctx, c, "listing the CSI volumes", s, "/v1/volumes?type=csi")
	return all, mayNotReadCSIVolumes(err, s)
}

func csiVolumePath(id string) string { return "/v1/volume/csi/" + url.PathEscape(id) }

// CSIVolume returns a CSI volume, or nil if there is none.
func (c *Client) CSIVolume(ctx context.Context, s job.Scope, id string) (*api.CSIVolume, error) {
	v, _, err := get[*api.CSIVolume](ctx, c, "reading the CSI volume", s, csiVolumePath(id))
	return v, mayNotReadCSIVolumes(absent(err), s)
}

func mayNotReadCSIVolumes(err error, s job.Scope) error {
	return NeedsRule(err, "read CSI volumes", rule("namespace", s.Namespace, "csi-list-volume", "csi-read-volume"))
}

// CreateCSIVolume has a plugin create a volume.
func (c *Client) CreateCSIVolume(ctx context.Context, s job.Scope, v *api.CSIVolume) error {
	err := c.provision(ctx, s, csiVolumePath(v.ID)+"/create", &api.CSIVolumeCreateRequest{Volumes: []*api.CSIVolume{v}}, nil)
	return mayNotWriteCSIVolumes(err, s)
}

// RegisterCSIVolume makes a volume of storage that exists, or updates a volume.
func (c *Client) RegisterCSIVolume(ctx context.Context, s job.Scope, v *api.CSIVolume) error {
	err := c.provision(ctx, s, csiVolumePath(v.ID), &api.CSIVolumeRegisterRequest{Volumes: []*api.CSIVolume{v}}, nil)
	return mayNotWriteCSIVolumes(err, s)
}

// CSIPlugin returns the plugin for a volume that is about to be written, or nil if there is none.
func (c *Client) CSIPlugin(ctx context.Context, s job.Scope, id string) (*api.CSIPlugin, error) {
	plugin, _, err := get[*api.CSIPlugin](ctx, c, "reading the CSI plugin", s, "/v1/plugin/csi/"+url.PathEscape(id))
	return plugin, mayNotWriteCSIVolumes(absent(err), s)
}

func mayNotWriteCSIVolumes(err error, s job.Scope) error {
	return NeedsRule(err, "write CSI volumes", rule("namespace", s.Namespace, "csi-read-volume", "csi-write-volume"), pluginRule)
}
