package main

import (
	"os"
	"slices"
	"testing"

	"github.com/jobctl/jobctl/internal/lab"
	"github.com/jobctl/jobctl/spec"
)

func TestInstancesGiveTheJobsOfThePlainFiles(t *testing.T) {
	const jobs = 3
	hashes := func(dir string) (all []string) {
		p, err := spec.Load(os.DirFS(dir), spec.Options{})
		if err != nil || len(p.Specs) != jobs {
			t.Fatal(err, p)
		}
		for _, s := range p.Specs {
			all = append(all, s.Hash())
		}
		return all
	}
	f := fleet{t.TempDir(), "shop"}
	lab.Must(t, f.grow(jobs))
	for _, s := range sharings() {
		dir := t.TempDir()
		lab.Must(t, s.write(dir, f, jobs))
		if !slices.Equal(hashes(dir), hashes(f.dir)) {
			t.Errorf("instances of %s give other jobs", s.what)
		}
	}
}
