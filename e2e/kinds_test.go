package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

const hostVolumeFile = "type = \"host\"\nname = \"data\"\nplugin_id = \"mkdir\"\n"

func csiVolumeFile(plugin, password string) string {
	return fmt.Sprintf(`type = "csi"
id        = "disk"
name      = "disk"
plugin_id = %q
capability {
  access_mode     = "single-node-writer"
  attachment_mode = "file-system"
}
mount_options { mount_flags = ["noatime"] }
secrets { key = %q }
`, plugin, password)
}

// mountingSpec returns a jobspec of count 0 that claims the volumes data and disk.
func mountingSpec(id string) string {
	return strings.Replace(idleSpec(id, ""), "count = 0", `count = 0
    volume "a" {
      type   = "host"
      source = "data"
    }
    volume "b" {
      type            = "csi"
      source          = "disk"
      access_mode     = "single-node-writer"
      attachment_mode = "file-system"
    }`, 1)
}

func TestAJobThatMayNotMountItsVolumesGetsTheRules(t *testing.T) {
	t.Parallel()
	lab.EachVersion(t, func(t *testing.T, version string) {
		p := secureProject(t, version)
		p.usePolicy(p.examplePolicy("apply"))
		p.repo.Write("db.nomad.hcl", mountingSpec("db"))
		refused := p.push().Want(exitError).Says(`host_volume "data" \{`, `mount-readwrite`, `csi-mount-volume`, `plugin \{`)
		rules := regexp.MustCompile(`(?m)^\s*((namespace|host_volume) ".*" \{|plugin \{)\n.*\n\s*\}`).FindAllString(refused.Output, 3)
		p.usePolicy(p.examplePolicy("apply") + strings.Join(rules, "\n"))
		p.run("apply").Want(exitDone)
	})
}

func TestTheExamplePoliciesForObjectsAreEnough(t *testing.T) {
	t.Parallel()
	p := secureProject(t, lab.Latest)
	admin, name := p.jobctl, p.cluster.Namespace
	plugin := lab.NewCSIPlugin(t, name)
	manage := `manage {
  node_pools = ["pools/*"]
  variables  = ["secrets/*"]
  volumes    = ["volumes/*"]
}
`
	p.settings(manage)
	p.repo.Write("pools/own.hcl", fmt.Sprintf("node_pool %q {}", name))
	p.repo.Write("secrets/db.hcl", "path = \"db\"\nitems { password = \"hunter2\" }")
	p.repo.Write("volumes/data.hcl", hostVolumeFile)
	p.repo.Write("volumes/disk.hcl", csiVolumeFile(plugin.ID, "first-secret"))
	p.repo.Write("plugin.nomad.hcl", plugin.Jobspec())
	p.repo.Write("db.nomad.hcl", mountingSpec("db"))
	p.repo.Commit("Add objects")

	p.usePolicy(p.examplePolicy("plan"))
	p.run("plan").Want(exitDone).Says(`could not`, `node_pool "`+name, `host-volume-read`)
	records := func(capabilities string) string {
		return `namespace "default" { variables { path "jobctl/*" { capabilities = [` + capabilities + `] } } }`
	}
	p.usePolicy(p.examplePolicy("plan") + p.examplePolicy("objects-read") + records(`"list", "read"`))
	reviewer := p.jobctl
	p.run("plan").Want(exitDone).Omits(`node_pool "`, `host-volume-read`, `could not check (volume|the records)`, `first-secret`)

	p.usePolicy(p.examplePolicy("apply") + p.examplePolicy("objects-apply") + records(`"list", "read", "write", "destroy"`))
	p.run("apply").Want(exitDone).Omits(`(?i)permission denied|could not`, `first-secret`)
	proxy := p.cluster.Proxy(t)
	p.jobctl = p.jobctl.With(slices.DeleteFunc(proxy.Env(), func(v string) bool { return strings.HasPrefix(v, "NOMAD_TOKEN=") })...)
	p.repo.Write("README", "Another commit.")
	p.push().Want(exitDone)
	reviewer.Run("plan", "--detailed-exitcode").Want(exitDone)

	// Nomad never returns a secret, so only Git shows that it has changed.
	p.repo.Write("volumes/disk.hcl", csiVolumeFile(plugin.ID, "second-secret"))
	p.push().Want(exitDone).Omits(`-secret`)
	p.run("apply").Want(exitDone)
	writes := proxy.Matching(lab.JobWrites)
	if len(writes) != 1 || !strings.Contains(string(writes[0].Body), "second-secret") || len(plugin.Created()) != 1 {
		t.Errorf("wrote %v and created %q, want one update with the new secret", writes, plugin.Created())
	}
	for _, write := range proxy.Matching(lab.Route("PUT /v1/var/")) {
		if strings.Contains(string(write.Body), "-secret") {
			t.Errorf("%s stores a secret", write)
		}
	}

	p.repo.Write("volumes/data.hcl", hostVolumeFile+`node_pool = "`+name+`"`)
	p.repo.Commit("Move the volume")
	p.run("plan").Says(`needs a new volume`, `nomad volume delete -type host`)
	p.repo.Write("volumes/data.hcl", hostVolumeFile)

	p.settings(manage + `manage { policies = ["policies/*"] }`)
	p.repo.Write("policies/"+name+".hcl", `node { policy = "read" }`)
	p.repo.Commit("Add a policy")
	p.run("plan").Want(exitDone).Says(`management token`)
	p.run("apply").Want(exitError).Says(`management token`)
	admin.Run("apply").Want(exitDone)
}

func TestThePolicyOfTheOwnTokenIsNotPruned(t *testing.T) {
	t.Parallel()
	p := projectOn(t, lab.New(t, lab.Options{ACL: true}))
	p.settings(`manage { policies = ["policies/*"] }`)
	p.repo.Write("policies/deploy.hcl", readFile(t, lab.Root(), "examples", "acl", "apply.policy.hcl"))
	p.repo.Write("policies/other.hcl", `node { policy = "read" }`)
	p.writeIdle("web")
	p.push().Want(exitDone)
	token, _, err := p.cluster.API.ACLTokens().Create(&api.ACLToken{Type: "client", Policies: []string{"deploy"}}, nil)
	lab.Must(t, err)
	p.repo.Remove("policies/deploy.hcl")
	p.repo.Commit("Remove the policy")
	p.jobctl.With("NOMAD_TOKEN="+token.SecretID).Run("apply", "--prune").WantFailure().Says(`own token has this policy`)
	_, _, err = p.cluster.API.ACLPolicies().Info("deploy", nil)
	lab.Must(t, err)
}

func TestImportedObjectsPlanAsUnchanged(t *testing.T) {
	t.Parallel()
	c, key := lab.New(t, lab.Options{Clients: 1, ACL: true}), lab.NewSopsKey(t)
	p, plugin := projectOn(t, c), lab.NewCSIPlugin(t, "disks")
	p.jobctl = p.jobctl.With(key.Env()...).With("NOMAD_NAMESPACE=")
	c.Store(t, lab.Parse(t, plugin.Jobspec()))
	byCLI := func(text string, command ...string) {
		t.Helper()
		p.repo.Write("by-hand.hcl", text)
		p.nomadCLI(append(command, "by-hand.hcl")...)
		p.repo.Remove("by-hand.hcl")
	}
	byCLI("name = \"Shop\"\ndescription = \"a \\\"b\\\" \\u0024{ c\\n\"\nmeta { \"x.y\" = \"${z}\", none = \"\" }", "namespace", "apply")
	byCLI(`node_pool "gpu" { description = "$${a} 100%" }`, "node", "pool", "apply")
	byCLI(`node { policy = "read" }`, "acl", "policy", "apply", "-description", "${a}", "-namespace", "Shop", "-job", "api", "Reader")
	byCLI(hostVolumeFile+"namespace = \"Shop\"\ncapacity_max = \"1.5G\"", "volume", "create", "-detach")
	lab.Until(t, func() error {
		found, _, err := c.API.CSIPlugins().Info(plugin.ID, nil)
		if err == nil && found.ControllersHealthy == 0 {
			err = fmt.Errorf("the plugin is %+v", found)
		}
		return err
	})
	byCLI(csiVolumeFile(plugin.ID, "hunter2"), "volume", "create")
	p.nomadCLI("var", "put", "-namespace", "Shop", "nomad/jobs/api", "password=hunter2", "port=010")

	p.run("import").Want(exitDone).Says(`1 written`)
	p.run("import", "--objects", "pools").Want(exitError).Says(`node_pools`)
	p.run("import", "--objects", "all").Want(exitDone).
		Says(`namespace Shop`, `node pool gpu`, `policy Reader`, `volume data in Shop`, `volume disk`, `1 Variable was not written`, `mount_flags`)
	p.run("import", "--objects", "variables", "--encrypt-to", key.Recipient).Want(exitDone).Says(`1 written`).Omits(`hunter2|will not find`)
	p.repo.Commit("Import")
	if files := p.repo.Git("log", "-p"); strings.Contains(files, "hunter2") {
		t.Errorf("a secret is in the clear:\n%s", files)
	}
	p.wantNothingToDo()
	proxy := p.cluster.Proxy(t)
	p.jobctl.With(proxy.Env()...).With("NOMAD_NAMESPACE=").Run("apply").Want(exitDone)
	if writes := proxy.Matching(lab.JobWrites); len(writes) > 0 {
		t.Errorf("adopting wrote %v", writes)
	}

	// Now that the kinds are managed, they need no flag.
	p.nomadCLI("var", "put", "later", "password=hunter2")
	p.run("import", "--plain-variables").Want(exitDone).Says(`1 written`, `in the clear`).Omits(`hunter2`)
	if info, err := os.Stat(filepath.Join(p.repo.Dir, "secrets", "later.json")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the plain file is %v, %v", info, err)
	}
	p.wantNothingToDo()
}
