package importer

import (
	"bytes"
	"encoding/json"
	"maps"
	"strings"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/compare"
)

// asJSON writes the stored job without the server's bookkeeping.
func asJSON(live *api.Job) ([]byte, error) {
	j := compare.Copy(live)
	j.Stop, j.Status, j.StatusDescription, j.Stable, j.NomadTokenID, j.VersionTag = nil, nil, nil, nil, nil, nil
	j.Version, j.SubmitTime, j.CreateIndex, j.ModifyIndex, j.JobModifyIndex = nil, nil, nil, nil, nil
	maps.DeleteFunc(j.Meta, func(key, _ string) bool { return strings.HasPrefix(key, compare.OwnMetaPrefix) })

	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(struct{ Job *api.Job }{j})
	return out.Bytes(), err
}
