package main

import (
	"fmt"
	"io"
	"log"
	"maps"
	"slices"
	"strings"
	"time"
)

// maxLogged keeps one promise from drowning the others. The timeline has every breach.
const maxLogged = 10

// judge logs the new breaches from before that time, and brings the evidence up to date.
func (w *world) judge(before time.Time) error {
	w.with(func(h *history) {
		for _, b := range h.breaches() {
			if w.told[b] || b.time.After(before) {
				continue
			}
			w.told[b] = true
			w.broken[b.promise]++
			if w.broken[b.promise] <= maxLogged {
				log.Printf("PROMISE %d IS BROKEN: %s %s %s", b.promise, b.time.Format(clock), b.job, b.what)
			}
		}
	})
	return w.writeEvidence()
}

// summarize prints the counts, and returns an error if a promise was broken.
func (w *world) summarize(out io.Writer) error {
	faults, work, broken := map[string]int{}, map[string]int{}, map[string]int{}
	w.with(func(h *history) {
		for _, f := range h.faults {
			faults[string(f.kind)]++
		}
		for _, r := range h.runs {
			work["runs of "+r.command()]++
		}
		for _, e := range h.events {
			if e.Outcome != "" {
				work["outcomes: "+e.Outcome]++
			}
		}
		work["job versions"], work["task processes"], work["writes outside the ledger"] = len(h.versions), len(h.processes), len(h.writes)
	})
	for promise, n := range w.broken {
		broken[fmt.Sprint("promise ", promise)] = n
	}
	printCounts(out, "In "+time.Since(w.began).Round(time.Second).String(), work)
	printCounts(out, fmt.Sprint(w.faultCount(), " faults took effect"), faults)
	printCounts(out, fmt.Sprint(len(w.told), " breaches"), broken)
	if len(broken) > 0 {
		return fmt.Errorf("broken: %s", strings.Join(slices.Sorted(maps.Keys(broken)), ", "))
	}
	return nil
}

func printCounts(out io.Writer, heading string, counts map[string]int) {
	fmt.Fprintln(out, heading)
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		fmt.Fprintf(out, "%6d  %s\n", counts[name], name)
	}
}
