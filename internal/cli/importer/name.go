package importer

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/nomad/api"
)

const longestName = 100

func namespaceOf(live *api.Job) string {
	if live.Namespace == nil || *live.Namespace == "" {
		return api.DefaultNamespace
	}
	return *live.Namespace
}

// stemOf returns the path of a job's files, up to their extensions.
func stemOf(live *api.Job) string {
	if namespace := namespaceOf(live); namespace != api.DefaultNamespace {
		return safeName(namespace) + "/" + safeName(*live.ID)
	}
	return safeName(*live.ID)
}

// safeName returns a name that every file system takes, and no other ID gets,
// also where letter case is ignored. It has no dot, since web.prod.vars.hcl
// belongs to the job in web.nomad.hcl.
func safeName(id string) string {
	name := strings.Map(func(r rune) rune {
		if r == '_' || ('0' <= r && r <= '9') || ('a' <= r && r <= 'z') {
			return r
		}
		return '-'
	}, strings.ToLower(id))
	name = strings.TrimLeft(name[:min(len(name), longestName)], "-")
	if name == id && !windowsDevice(name) {
		return name
	}
	sum := sha256.Sum256([]byte(id))
	return strings.TrimLeft(fmt.Sprintf("%s-%x", name, sum[:4]), "-")
}

func windowsDevice(name string) bool {
	numbered := len(name) == 4 && (name[:3] == "com" || name[:3] == "lpt") && name[3] >= '0' && name[3] <= '9'
	return numbered || slices.Contains([]string{"con", "prn", "aux", "nul"}, name)
}
