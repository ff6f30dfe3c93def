package e2e

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jobctl/jobctl/internal/lab"
)

// BenchmarkMonitor measures the real binary on a 200×60 pseudo-terminal, with 10
// jobs as the baseline for 1,000. It needs Linux. Run it with -benchtime 1x.
func BenchmarkMonitor(b *testing.B) {
	for _, n := range []int{10, 1000} {
		b.Run(fmt.Sprint(n, "_jobs"), func(b *testing.B) {
			cluster, repo := lab.New(b, lab.Options{}), lab.NewRepo(b)
			jobs := make([]lab.Job, n)
			for i := range jobs {
				jobs[i] = lab.Job{ID: fmt.Sprintf("job-%04d", i), Count: lab.Zero}
			}
			repo.Write("jobctl.hcl", `project = "shop"`)
			repo.CommitJob(jobs...)
			lab.Jobctl(b, repo.Dir, cluster.Env()...).Run("apply").Want(exitDone)

			proxy, began := cluster.Proxy(b), time.Now()
			c := onTerminal(b, lab.Jobctl(b, repo.Dir, proxy.Env()...), 200, 60, "watch").sees(fmt.Sprint(n, " healthy"))
			b.ReportMetric(milliseconds(time.Since(began)), "start-ms")
			b.ReportMetric(0, "ns/op")
			measureKeys(b, c)
			measureIdling(b, c, proxy)

			var delays []time.Duration
			for i := range 9 {
				time.Sleep(500 * time.Millisecond)
				cluster.Register(b, jobs[i].At("v2"))
				delays = append(delays, c.timeUntil(jobs[i].ID+"  ● healthy · version 1 · drifted"))
			}
			b.ReportMetric(milliseconds(slices.Max(delays)), "change-max-ms")
		})
	}
}

func measureKeys(b *testing.B, c *console) {
	var delays []time.Duration
	for i := range 200 {
		time.Sleep(time.Duration(i%17) * time.Millisecond) // out of step with the frames
		delays = append(delays, c.press([]string{"j", "k"}[i%2]).timeUntil(fmt.Sprintf("▸ job-%04d", 1-i%2)))
	}
	slices.Sort(delays)
	b.ReportMetric(milliseconds(delays[len(delays)/2]), "key-median-ms")
	b.ReportMetric(milliseconds(delays[len(delays)*99/100-1]), "key-p99-ms")
}

func measureIdling(b *testing.B, c *console, proxy *lab.Proxy) {
	proxy.Reset()
	before := processorTime(b, c.cmd.Process.Pid)
	time.Sleep(time.Minute)
	b.ReportMetric(100*(processorTime(b, c.cmd.Process.Pid)-before).Minutes(), "idle-%core")
	b.ReportMetric(float64(len(proxy.Requests())), "idle-requests/min")
}

// timeUntil returns how long it takes until the text is on screen.
func (c *console) timeUntil(text string) time.Duration {
	began := time.Now()
	for !strings.Contains(c.screen.String(), text) {
		select {
		case <-c.drawn:
		case <-time.After(lab.Patience):
			c.t.Fatalf("the screen lacks %q:\n%s", text, c.screen)
		}
	}
	return time.Since(began)
}

func processorTime(b *testing.B, pid int) (used time.Duration) {
	const tick, userField = 10 * time.Millisecond, 13
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	lab.Must(b, err)
	for _, field := range strings.Fields(string(stat))[userField : userField+2] {
		ticks, err := strconv.Atoi(field)
		lab.Must(b, err)
		used += time.Duration(ticks) * tick
	}
	return used
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }
