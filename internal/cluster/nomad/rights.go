package nomad

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/ptr"
)

// closestMatch warns that a new block would take away what a wider one allows.
const closestMatch = `# If a block for "*" covers the name, add to that one: Nomad uses only the closest.`

// NeedsRule replaces a refusal with one that says what the token may not do, and the rules that
// allow it. Any other error stays as it is.
func NeedsRule(err error, do string, rules ...string) error {
	if !errors.Is(err, ErrForbidden) {
		return err
	}
	return fmt.Errorf("%w: the token may not %s. Unless it has expired, add this to its ACL policy:\n\n%s\n%s", ErrForbidden, do, closestMatch, strings.Join(rules, "\n"))
}

// needsManagement is NeedsRule for what no rule allows.
func needsManagement(err error, do string) error {
	if !errors.Is(err, ErrForbidden) {
		return err
	}
	return fmt.Errorf("%w: only a management token may %s; set NOMAD_TOKEN to one", ErrForbidden, do)
}

const pluginRule = "plugin {\n  policy = \"read\"\n}"

func rule(block, name string, capabilities ...string) string {
	return fmt.Sprintf("%s %q {\n  capabilities = [\"%s\"]\n}", block, name, strings.Join(capabilities, `", "`))
}

// VariableRule returns the rule, on one line, that gives those capabilities for a Variable.
func VariableRule(namespace, path string, capabilities ...string) string {
	return fmt.Sprintf(`namespace %q { variables { path %q { capabilities = ["%s"] } } }`, namespace, path, strings.Join(capabilities, `", "`))
}

// mayNotSubmit adds the rules that a job's volumes and plugins need. Nomad does not say which
// is missing, and its dry run asks for none of them.
func mayNotSubmit(err error, namespace string, job *api.Job) error {
	if !errors.Is(err, ErrForbidden) {
		return err
	}
	capabilities, hostVolumes := map[string]bool{}, map[string]string{}
	for _, group := range job.TaskGroups {
		for name, volume := range group.Volumes {
			switch {
			case volume.Type == api.CSIVolumeTypeCSI:
				capabilities["csi-mount-volume"] = true
			case !volume.ReadOnly || propagatesMounts(group, name):
				hostVolumes[volume.Source] = "mount-readwrite"
			case hostVolumes[volume.Source] == "":
				hostVolumes[volume.Source] = "mount-readonly"
			}
		}
		if slices.ContainsFunc(group.Tasks, func(t *api.Task) bool { return t.CSIPluginConfig != nil }) {
			capabilities["csi-register-plugin"] = true
		}
	}
	do := "submit the job"
	if len(capabilities)+len(hostVolumes) > 0 {
		do = "submit the job, or use its volumes or CSI plugin"
	}
	capabilities["submit-job"] = true
	rules := []string{rule("namespace", namespace, slices.Sorted(maps.Keys(capabilities))...)}
	for _, source := range slices.Sorted(maps.Keys(hostVolumes)) {
		rules = append(rules, rule("host_volume", source, hostVolumes[source]))
	}
	if capabilities["csi-mount-volume"] {
		rules = append(rules, pluginRule)
	}
	return NeedsRule(err, do, rules...)
}

// propagatesMounts reports whether a task's own mounts below a volume reach the host.
func propagatesMounts(group *api.TaskGroup, volume string) bool {
	for _, task := range group.Tasks {
		for _, mount := range task.VolumeMounts {
			if ptr.Value(mount.Volume) == volume && ptr.Value(mount.PropagationMode) == api.VolumeMountPropagationBidirectional {
				return true
			}
		}
	}
	return false
}
