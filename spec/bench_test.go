package spec_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/jobctl/jobctl/spec"
)

func realisticJobs(tb testing.TB, n int) fstest.MapFS {
	src := readFile(tb, "testdata/realistic.nomad.hcl")
	fsys := fstest.MapFS{}
	for i := range n {
		text := strings.Replace(src, `job "shop"`, fmt.Sprintf(`job "shop-%d"`, i), 1)
		fsys[fmt.Sprintf("jobs/shop-%d.nomad.hcl", i)] = &fstest.MapFile{Data: []byte(text)}
	}
	return fsys
}

// BenchmarkLoad reports the time of Load as a multiple of the time that HCL's parser
// alone takes for the same files. Run it with -cpu 1 to compare the work done.
func BenchmarkLoad(b *testing.B) {
	for _, bench := range []struct {
		name  string
		jobs  int
		cache *spec.Cache
	}{{"1000", 1000, nil}, {"10000", 10000, nil}, {"1000-cached", 1000, new(spec.Cache)}} {
		b.Run(bench.name, func(b *testing.B) {
			fsys := realisticJobs(b, bench.jobs)
			load := func() *spec.Project {
				p, err := spec.Load(fsys, spec.Options{Cache: bench.cache})
				if err != nil || len(p.Specs) != bench.jobs {
					b.Fatal(err, p.Errors)
				}
				return p
			}
			before := liveHeap()
			kept := load()
			held := liveHeap() - before
			runtime.KeepAlive(kept)

			var syntax time.Duration
			for b.Loop() {
				load()
				b.StopTimer()
				syntax += parseAll(b, fsys)
				b.StartTimer()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(syntax), "x-syntax")
			b.ReportMetric(float64(held)/float64(bench.jobs), "B-held/job")
		})
	}
}

func parseAll(b *testing.B, fsys fstest.MapFS) time.Duration {
	start := time.Now()
	for name, file := range fsys {
		if _, diags := hclsyntax.ParseConfig(file.Data, name, hcl.InitialPos); diags != nil {
			b.Fatal(diags)
		}
	}
	return time.Since(start)
}

func liveHeap() int64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}
