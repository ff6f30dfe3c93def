package lab_test

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

func TestSecureClusterOutlivesItsLeader(t *testing.T) {
	t.Parallel()
	c := lab.New(t, lab.Options{Servers: 3, ACL: true, MTLS: true})
	node, err := c.AddClient(lab.Node{Datacenter: "west", Pool: "edge", Meta: map[string]string{"rack": "r1"}})
	lab.Must(t, err)
	tasks := c.Watch(t, "ingress")
	c.Register(t, lab.Job{
		ID: "ingress", Type: "system", Datacenters: []string{"west"}, NodePool: "edge",
		Constraints: []*api.Constraint{api.NewConstraint("${meta.rack}", "=", "r1")},
	})
	tasks.WaitFor(lab.Counts{"v1": 1})

	nomad := lab.NewRunner(t, c.Program, t.TempDir(), c.Env()...)
	nomad.With("NOMAD_TOKEN=").Run("job", "status").Want(1).Says("403")
	nomad.With("NOMAD_CLIENT_CERT=", "NOMAD_CLIENT_KEY=").Run("job", "status").Want(1)

	first, err := c.Leader()
	lab.Must(t, err)
	first.Kill()
	second, err := c.Leader()
	lab.Must(t, err)
	if second == first {
		t.Errorf("%s leads while it is down", first.Name)
	}
	lab.Must(t, first.Start())
	lab.Eventually(t, "the servers answer", func() bool { return nomad.Run("job", "status").Code == 0 })
	c.Drain(t, node)
	tasks.WaitFor(nil)
}

func TestNothingOutlivesAKilledTest(t *testing.T) {
	t.Parallel()
	if os.Getenv("LAB_VICTIM") != "" {
		c := lab.New(t, lab.Options{Clients: 1})
		tasks := c.Watch(t, "web")
		c.Deploy(t, lab.Job{ID: "web"})
		fmt.Printf("task %d in %s;\n", tasks.PIDs()[0], c.Dir)
		select {}
	}
	self, err := os.Executable()
	lab.Must(t, err)
	victim := lab.NewRunner(t, self, ".", append(os.Environ(), "LAB_VICTIM=1")...).Start("-test.run=^" + t.Name() + "$")
	match := victim.WaitFor(`task (\d+) in (.+);`)
	pid, _ := strconv.Atoi(match[1])
	victim.Kill()

	lab.Eventually(t, "the task, the mounts and the folder are gone", func() bool {
		_, err := os.Stat(match[2])
		mounts, _ := os.ReadFile("/proc/mounts")
		stat, _ := os.ReadFile("/proc/" + match[1] + "/stat")
		ended := syscall.Kill(pid, 0) != nil || strings.Contains(string(stat), ") Z ")
		return ended && os.IsNotExist(err) && !strings.Contains(string(mounts), match[2])
	})
}
