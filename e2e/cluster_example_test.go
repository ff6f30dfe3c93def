package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

// execDriver returns a client's settings for the exec driver, with just these programs in each
// task's chroot. It returns "" where that driver cannot run.
func execDriver(t *testing.T, programs ...string) string {
	t.Helper()
	if runtime.GOOS != "linux" || os.Geteuid() != 0 {
		return ""
	}
	libraries, err := exec.CommandContext(t.Context(), "ldd", programs...).Output()
	lab.Must(t, err)
	chroot := map[string]string{}
	for _, name := range append(regexp.MustCompile(`/[^\s:]+`).FindAllString(string(libraries), -1), programs...) {
		resolved, err := filepath.EvalSymlinks(name)
		lab.Must(t, err)
		chroot[resolved] = name
	}
	settings := "client {\noptions = { \"driver.allowlist\" = \"exec,raw_exec\" }\nchroot_env {\n"
	for source, destination := range chroot {
		settings += fmt.Sprintf("%q = %q\n", source, destination)
	}
	return settings + "}\n}\n"
}

func readFile(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	lab.Must(t, err)
	return string(data)
}

// Each run is killed after its first write, so the next starts from every state on the way.
func TestTheClusterExampleStartsFromNothingThoughKilledAfterEachWrite(t *testing.T) {
	t.Parallel()
	lab.SkipIfShort(t)
	const password = "change-me-please"
	settings := execDriver(t, "/bin/sh", "/usr/bin/wc", "/bin/sleep")
	c, key := lab.New(t, lab.Options{Clients: 1, ACL: true, ClientHCL: settings}), lab.NewSopsKey(t)
	p := projectOn(t, c)
	p.repo.Remove("jobctl.hcl")
	lab.Must(t, os.CopyFS(p.repo.Dir, os.DirFS(filepath.Join(lab.Root(), "examples", "cluster"))))
	plain := readFile(t, p.repo.Dir, "secrets", "database.yaml.example")
	p.repo.Write("secrets/database.sops.yaml", key.Encrypt(t, "database.sops.yaml", plain, "--encrypted-regex", "^items$"))
	if settings == "" {
		t.Log("the exec driver needs root on Linux; under raw_exec the task claims its volume, and cannot mount it")
		jobspec := regexp.MustCompile(`(?s)volume_mount \{.*?\}`).ReplaceAllString(readFile(t, p.repo.Dir, "jobs", "api.nomad.hcl"), "")
		p.repo.Write("jobs/api.nomad.hcl", strings.NewReplacer(`"exec"`, `"raw_exec"`, "data/length", "local/length").Replace(jobspec))
	}
	p.repo.Commit("Describe the cluster")
	p.jobctl = p.jobctl.With(key.Env()...)

	p.run("validate").Want(exitDone).Omits(`warning`)
	p.run("plan").Want(exitDone).
		Says(`namespace shop`, `node pool batch`, `policy api-secrets`, `Variable shared/database`, `volume api-data`, `shop/api`).
		Omits(`(?i)warning|error|nonexistent`, password)

	inShop, made := &api.QueryOptions{Namespace: "shop"}, map[string]int{}
	for runs := 0; ; runs++ {
		last := p.killAfter(1, otherWrites, "apply")
		if last == nil {
			break
		}
		if runs == 40 {
			t.Fatalf("the runs get nowhere: %v", made)
		}
		if !strings.HasPrefix(last.Path, "/v1/var/jobctl/") {
			made[last.Path]++
		}
		held, _, err := c.API.Variables().PrefixList("jobctl/lease", &api.QueryOptions{Namespace: "shop"})
		lab.Must(t, err)
		for _, lease := range held {
			_, err := c.API.Variables().Delete(lease.Path, &api.WriteOptions{Namespace: "shop"})
			lab.Must(t, err)
		}
	}
	t.Logf("killed after %v", made)

	volumes, _, err := c.API.HostVolumes().List(nil, inShop)
	if err != nil || len(volumes) != 1 {
		t.Fatalf("the volumes are %+v, %v; want one", volumes, err)
	}
	volume, _, err := c.API.HostVolumes().Get(volumes[0].ID, inShop)
	if err != nil || len(volume.Allocations) != 1 {
		t.Fatalf("the volume is %+v, %v; want one allocation on it", volume, err)
	}
	if settings != "" {
		if got := strings.TrimSpace(readFile(t, volume.HostPath, "length")); got != fmt.Sprint(len(password)) {
			t.Errorf("the task has left %q in its volume, want the length of its password", got)
		}
	}

	proxy := p.proxy()
	p.run("apply").Want(exitDone)
	if writes := proxy.Matching(lab.Writes); len(writes) > 0 {
		t.Errorf("a second apply wrote %v", writes)
	}
	p.wantNothingToDo()

	// The lab knows tasks by their folder, and so cannot end one in a chroot.
	_, _, err = c.API.Jobs().Deregister("api", false, &api.WriteOptions{Namespace: "shop"})
	lab.Must(t, err)
	lab.Eventually(t, "the task has stopped", func() bool {
		allocs, _, err := c.API.Jobs().Allocations("api", true, inShop)
		return err == nil && !slices.ContainsFunc(allocs, func(a *api.AllocationListStub) bool { return a.ClientStatus == api.AllocClientStatusRunning })
	})
}
