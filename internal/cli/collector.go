package cli

import (
	"context"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// collectLess trades memory for time until the returned function is called. Parsing
// makes far more garbage than it keeps, and would start a collection every few jobs.
func collectLess() (restore func()) {
	before := debug.SetGCPercent(300)
	return func() { debug.SetGCPercent(before) }
}

// returnMemoryAtRest gives the garbage of each burst of work back to the system, once that
// is over. Go would keep twice the live heap for the next burst, which may be hours away.
func returnMemoryAtRest(ctx context.Context) {
	const period = 5 * time.Second
	var lastLook, lastReturn heapUse
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(period):
		}
		now := readHeapUse()
		if now.grewSince(lastReturn) && !now.grewSince(lastLook) {
			runtime.GC() // a pool's buffers outlast one collection
			debug.FreeOSMemory()
			lastReturn = now
		}
		lastLook = now
	}
}

// heapUse holds the bytes that were ever allocated, and those that the last collection kept.
type heapUse struct{ allocated, live uint64 }

func readHeapUse() heapUse {
	samples := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"}}
	metrics.Read(samples)
	return heapUse{samples[0].Value.Uint64(), samples[1].Value.Uint64()}
}

// grewSince goes by a share of the live heap, since that is what a collection costs.
func (h heapUse) grewSince(before heapUse) bool { return h.allocated-before.allocated > h.live/4 }
