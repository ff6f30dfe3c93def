package compare

import (
	"fmt"
	"reflect"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/nomad/api"
)

// A span is the releases of Nomad that store a field. An empty end is open.
type span struct{ since, removed string }

// releases has the fields that not every release from 1.6.0 stores.
var releases = func() map[string]span {
	all := map[string]span{}
	for s, fields := range map[span]string{
		{since: "1.6.2"}: `ConsulUpstream.DestinationPeer ConsulUpstream.DestinationType ConsulUpstream.LocalBindSocketMode
			ConsulUpstream.LocalBindSocketPath PeriodicConfig.Specs RestartPolicy.RenderTemplates`,
		{since: "1.7.0"}: `Task.Actions Task.Consul Task.Identities Consul.Cluster Resources.NUMA Service.Cluster Service.Identity
			Vault.Cluster Vault.Role WorkloadIdentity.ChangeMode WorkloadIdentity.ChangeSignal WorkloadIdentity.ServiceName WorkloadIdentity.TTL`,
		{since: "1.7.2", removed: "1.10.0"}: `TaskGroup.PreventRescheduleOnLost`,
		{since: "1.7.3"}:                    `Consul.Partition ServiceCheck.FailuresBeforeWarning Vault.AllowTokenExpiration`,
		{since: "1.7.7"}: `ConsulGatewayTLSConfig.SDS ConsulIngressService.TLS ConsulIngressService.RequestHeaders
			ConsulIngressService.ResponseHeaders ConsulIngressService.MaxConnections ConsulIngressService.MaxPendingRequests
			ConsulIngressService.MaxConcurrentRequests ConsulUpstream.DestinationPartition`,
		{since: "1.8.0"}: `Job.UI TaskGroup.Disconnect Task.Schedule ConsulProxy.TransparentProxy SidecarTask.VolumeMounts
			TaskArtifact.GetterInsecure VolumeMount.SELinuxLabel`,
		{since: "1.8.1"}:    `ServiceCheck.Notes`,
		{since: "1.8.2"}:    `NetworkResource.CNI`,
		{since: "1.8.3"}:    `Resources.SecretsMB`,
		{since: "1.9.0"}:    `Port.IgnoreCollision WorkloadIdentity.Filepath`,
		{since: "1.9.2"}:    `Service.Weights TaskArtifact.Chown`,
		{removed: "1.10.0"}: `TaskGroup.MaxClientDisconnect TaskGroup.StopAfterClientDisconnect Vault.Policies`,
		{since: "1.10.0"}:   `VolumeRequest.Sticky`,
		{since: "1.10.2"}:   `Template.Once`,
		{since: "1.10.3"}:   `Service.Kind`,
		{since: "1.11.0"}:   `Task.Secrets`,
		{since: "1.11.1"}:   `SidecarTask.Identities NUMAResource.Devices`,
		{since: "2.0.3"}:    `TaskGroup.MaxRunDuration WorkloadIdentity.ExtraClaims`,
		{since: "2.0.5"}:    `ChangeScript.RunOnFirstRender`,
	} {
		for id := range set(fields) {
			all[id] = s
		}
	}
	return all
}()

// Unsupported names the fields that desired sets and a server of that version
// would silently drop, as in "group[web].disconnect (needs Nomad 1.8.0)". A
// version that cannot be read is taken to support everything.
func Unsupported(desired *api.Job, serverVersion string) []string {
	_, dropped := forServer(desired, serverVersion)
	return dropped
}

// WithoutUnsupported returns a copy of desired as a server of that version reads it.
func WithoutUnsupported(desired *api.Job, serverVersion string) *api.Job {
	j, _ := forServer(desired, serverVersion)
	return j
}

func forServer(desired *api.Job, serverVersion string) (*api.Job, []string) {
	j := Copy(desired)
	v, err := version.NewVersion(serverVersion)
	if err != nil || j == nil {
		return j, nil
	}
	d := dropper{server: v.Core()}
	d.walk(place{}, reflect.ValueOf(j))
	if d.before("1.11.0") {
		forgoSystemUpdate(j)
	}
	return j, d.dropped
}

type dropper struct {
	server  *version.Version
	dropped []string
}

func (d *dropper) before(release string) bool {
	return d.server.LessThan(version.Must(version.NewVersion(release)))
}

// lacks says why the server does not store a field, if it does not.
func (d *dropper) lacks(s span) string {
	switch {
	case s.since != "" && d.before(s.since):
		return "needs Nomad " + s.since
	case s.removed != "" && !d.before(s.removed):
		return "removed in Nomad " + s.removed
	}
	return ""
}

func (d *dropper) walk(at place, v reflect.Value) {
	if v = reflect.Indirect(v); !v.IsValid() {
		return
	}
	if t, ok := v.Addr().Interface().(*api.Task); ok && t.Identity != nil {
		if d.before("1.7.0") {
			t.Identity.Name = ""
		}
		d.walk(at.child(node{name: "identity"}, ""), reflect.ValueOf(t.Identity))
	}
	for _, f := range schema()[v.Type()].fields {
		item := v.Field(f.index)
		if item.IsZero() {
			continue
		}
		if why := d.lacks(releases[v.Type().Name()+"."+v.Type().Field(f.index).Name]); why != "" {
			if matters(item) {
				d.dropped = append(d.dropped, fmt.Sprintf("%s (%s)", at.child(node{name: f.name}, "").path, why))
			}
			item.SetZero()
			continue
		}
		for _, b := range blocksIn(item) {
			n := node{name: f.name, shape: block}
			if label := schema()[innermost(b.Type())].label; label >= 0 && !reflect.Indirect(b).Field(label).IsZero() {
				n.label = scalar(reflect.Indirect(reflect.Indirect(b).Field(label))).value
			}
			if n.name == "reserved_ports" {
				n.name = "port"
			}
			d.walk(at.child(n, ""), b)
		}
	}
}

// matters reports whether a field says more than its default does.
func matters(v reflect.Value) bool {
	switch v = reflect.Indirect(v); v.Kind() {
	case reflect.Struct:
		return true
	case reflect.Slice:
		return v.Len() > 0
	default:
		return !v.IsZero() && (v.Kind() != reflect.String || v.String() != defaultName)
	}
}

func blocksIn(v reflect.Value) []reflect.Value {
	if innermost(v.Type()).Kind() != reflect.Struct {
		return nil
	}
	var blocks []reflect.Value
	switch v.Kind() {
	case reflect.Slice:
		for i := range v.Len() {
			blocks = append(blocks, v.Index(i))
		}
	case reflect.Map:
		for _, key := range sortedKeys(v) {
			blocks = append(blocks, v.MapIndex(key))
		}
	default:
		blocks = append(blocks, v)
	}
	return blocks
}
