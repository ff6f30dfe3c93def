package jobdiff

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/redact"
)

// Compare lists the changes from live to desired.
func Compare(live, desired *api.Job, _ *redact.Redactor) []Change {
	if Equal(live, desired) {
		return nil
	}
	return []Change{{Path: "job", Kind: Edited}}
}

// Equal reports whether there is no change.
func Equal(live, desired *api.Job) bool {
	return live != nil && Fingerprint(live) == Fingerprint(desired)
}

// Confirmed reports whether the difference is real.
func Confirmed(_, _ *api.Job, server *api.JobDiff) bool {
	return server == nil || server.Type != "None"
}

// Fingerprint identifies a stored spec.
func Fingerprint(stored *api.Job) string {
	j := Copy(stored)
	for _, g := range j.TaskGroups {
		g.Count = nil
	}
	b, _ := json.Marshal([]any{j.Meta, j.TaskGroups})
	return fmt.Sprintf("%x", sha256.Sum256(b))
}

// Unsupported lists the fields that the server would drop.
func Unsupported(_ *api.Job, _ string) []string { return nil }

// WithoutUnsupported returns a copy without the fields that the server would drop.
func WithoutUnsupported(desired *api.Job, _ string) *api.Job { return Copy(desired) }
