package discover

import (
	"bytes"
	"sync"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/jobctl/jobctl/internal/text/pattern"
)

var (
	jobHeader = pattern.Lazy(`(?m)^[ \t]*"?job"?[ \t]*(?:"([^"\n]*)|([\w-]+)\s*\{|\{|\[\[|\{\{|\$\{)`)
	jobBody   = pattern.Lazy(`(?m)^\s*task\s+"[^"\n]*"\s*\{[^{}]*\bdriver\s*=`)
	setID     = pattern.Lazy(`(?m)^\s*id\s*=\s*"([^"\\$]*)"`)
	jsonID    = pattern.Lazy(`"ID"\s*:\s*"([^"\\]*)"`)
)

// MayBeJob is a quick look that spares large files of other kinds from being parsed.
func MayBeJob(name string, src []byte) bool {
	return IsJSONJob(name, src) || looksLikeJob(src)
}

// looksLikeJob recognises a jobspec that is too broken to show a job block.
func looksLikeJob(src []byte) bool {
	src = bytes.ReplaceAll(bytes.TrimLeft(src, "\xff\xfe"), []byte{0}, nil) // so that UTF-16 is named, not skipped
	return jobHeader().Match(src) || jobBody().Match(src)
}

// IsJSONJob reports whether a file of JSON is meant as a job.
func IsJSONJob(name string, src []byte) bool {
	return namedAsJob(name) || bytes.Contains(src, []byte(`"TaskGroups"`)) || bytes.Contains(src, []byte(`"job"`)) && bytes.Contains(src, []byte(`"task"`))
}

// GuessID returns the job's ID as far as the text of a broken file tells it.
func GuessID(src []byte) string {
	if m := jobHeader().FindSubmatch(src); m != nil {
		return string(m[1]) + string(m[2])
	}
	if m := jsonID().FindSubmatch(src); m != nil {
		return string(m[1])
	}
	return ""
}

// GuessIDs adds the ID that the job sets, if any, to that of GuessID.
func GuessIDs(src []byte) []string {
	label := GuessID(src)
	if label == "" {
		return nil
	}
	if m := setID().FindSubmatch(src); m != nil {
		return []string{label, string(m[1])}
	}
	return []string{label}
}

// NoJob is the reason to skip a file of no known kind.
const NoJob = "no job block"

// kinds maps a top-level name to the kind of file that has it.
var kinds = sync.OnceValue(func() map[string]string {
	byName := map[string]string{}
	for kind, names := range map[string][]string{
		"agent configuration":    {"data_dir", "bind_addr", "log_level", "server", "client", "advertise", "addresses", "ports", "telemetry", "plugin", "acl", "tls", "listener", "storage"},
		"an ACL policy":          {"namespace", "node", "agent", "operator", "host_volume", "node_prefix", "service_prefix", "key_prefix", "path"},
		"a volume":               {"plugin_id", "capability", "external_id", "capacity_min"},
		"a node pool":            {"node_pool"},
		"Terraform or Packer":    {"terraform", "provider", "resource", "module", "packer", "source", "build", "inputs"},
		"a Nomad Pack's details": {"pack", "app"},
		"a Nomad variable":       {"items"},
	} {
		for _, name := range names {
			byName[name] = kind
		}
	}
	return byName
})

// Other says what a file is, or returns "" if it is a jobspec, sound or broken.
// The body is nil if the file did not parse.
func Other(name string, src []byte, body *hclsyntax.Body) string {
	if body == nil {
		if namedAsJob(name) && !isAgentConfig(src) || looksLikeJob(src) {
			return ""
		}
		return NoJob
	}
	kind := ""
	for _, b := range body.Blocks {
		if b.Type == "job" || holdsTask(b) {
			return ""
		}
		if kind == "" {
			kind = kinds()[b.Type]
		}
	}
	if _, assigned := body.Attributes["job"]; assigned && namedAsJob(name) {
		return ""
	}
	for attr := range body.Attributes {
		if k := kinds()[attr]; k != "" && attr != "namespace" && attr != "node_pool" && (kind == "" || k < kind) {
			kind = k
		}
	}
	switch {
	case kind != "":
		return kind
	case len(body.Blocks) == 0 && len(body.Attributes) > 0:
		return "a variable file"
	case namedAsJob(name):
		return ""
	}
	return NoJob
}

// holdsTask recognises a job whose own header is misspelt or missing.
func holdsTask(b *hclsyntax.Block) bool {
	if b.Type == "task" && b.Body.Attributes["driver"] != nil {
		return true
	}
	for _, child := range b.Body.Blocks {
		if (child.Type == "group" || child.Type == "task") && holdsTask(child) {
			return true
		}
	}
	return false
}

// isAgentConfig recognises agent configuration, which is HCL1 and need not parse as HCL2.
func isAgentConfig(src []byte) bool {
	return bytes.HasPrefix(src, []byte("data_dir")) || bytes.Contains(src, []byte("\ndata_dir")) ||
		bytes.Contains(src, []byte("\nclient {")) || bytes.Contains(src, []byte("\nserver {"))
}
