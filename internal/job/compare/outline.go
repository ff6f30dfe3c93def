package compare

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	"github.com/hashicorp/nomad/api"
)

// Outline is a short digest of what a job's tasks run. It is the same for a spec and for what
// any server stores for it. The ledger keeps it, so it must not change between releases.
func Outline(job *api.Job) string {
	type task struct {
		Driver    string
		Config    map[string]any    `json:",omitempty"`
		Env       map[string]string `json:",omitempty"`
		Templates []*string         `json:",omitempty"`
	}
	tasks := map[string]task{}
	for _, g := range normal(job).TaskGroups {
		for _, t := range g.Tasks {
			outlined := task{Driver: t.Driver, Config: t.Config, Env: t.Env}
			for _, template := range t.Templates {
				outlined.Templates = append(outlined.Templates, template.EmbeddedTmpl)
			}
			tasks[*g.Name+"/"+t.Name] = outlined
		}
	}
	// A job that does not encode cannot be registered either.
	text, _ := json.Marshal(tasks)
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:4])
}
