package spec

import (
	"maps"

	"github.com/hashicorp/nomad/api"
)

// packKeys are what `nomad-pack run` adds to a job's meta.
var packKeys = [...]string{"pack.deployment_name", "pack.job", "pack.name", "pack.path", "pack.registry", "pack.version"}

// KeepPackMeta gives job, a copy of a Nomad Pack's job, the meta keys that `nomad-pack run`
// added to live, which may be nil. Dropping them would restart every allocation.
func (s *Spec) KeepPackMeta(job, live *api.Job) {
	if !s.fromPack || live == nil {
		return
	}
	meta := map[string]string{}
	maps.Copy(meta, job.Meta)
	for _, key := range packKeys {
		value, ok := live.Meta[key]
		if !ok {
			return // someone else has set the others
		}
		meta[key] = value
	}
	job.Meta = meta
}
