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

// realisticInstances gives the jobs of realisticJobs from one source, with an image for each.
func realisticInstances(n int, source string, shared files) fstest.MapFS {
	shared["jobctl.hcl"] = `exclude = ["templates"]`
	for i := range n {
		vars := fmt.Sprintf(`image = "example/shop:%d"`, i)
		if shared[source] == "" { // a pack, which names its own jobs
			vars += fmt.Sprintf(`, name = "shop-%d"`, i)
		}
		shared[fmt.Sprintf("jobs/shop-%d.instance.hcl", i)] = fmt.Sprintf("source = \"../%s\"\nvars = { %s }\n", source, vars)
	}
	return shared.fs()
}

// BenchmarkInstances reports the time to load 1,000 instances of one source, as a multiple
// of that for 1,000 jobspecs.
func BenchmarkInstances(b *testing.B) {
	const jobs = 1000
	src := readFile(b, "testdata/realistic.nomad.hcl")
	variables, rest, _ := strings.Cut(src, "locals {")
	asTemplate := strings.NewReplacer(
		`job "shop"`, `job [[ var "name" . | quote ]]`, "var.image", `[[ var "image" . | quote ]]`, "var.replicas", `[[ var "replicas" . ]]`,
	)
	plain := realisticJobs(b, jobs)
	for name, fsys := range map[string]fstest.MapFS{
		"jobspec": realisticInstances(jobs, "templates/shop.nomad.hcl", files{"templates/shop.nomad.hcl": src}),
		"pack": realisticInstances(jobs, "templates/shop", files{
			"templates/shop/metadata.hcl":             packMetadata,
			"templates/shop/variables.hcl":            variables + `variable "name" {}`,
			"templates/shop/templates/shop.nomad.tpl": asTemplate.Replace("locals {" + rest),
		}),
	} {
		b.Run(name, func(b *testing.B) {
			timed := func(fsys fstest.MapFS) time.Duration {
				start := time.Now()
				if p, err := spec.Load(fsys, spec.Options{}); err != nil || len(p.Specs) != jobs {
					b.Fatal(err, p.Errors)
				}
				return time.Since(start)
			}
			var instances, files time.Duration
			for b.Loop() {
				instances += timed(fsys)
				files += timed(plain)
			}
			b.ReportMetric(float64(instances)/float64(files), "x-files")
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
