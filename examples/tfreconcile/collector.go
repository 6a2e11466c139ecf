package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// How far the heap may grow, in percent. Before the first collection, that is of 4 MiB.
// A check keeps nearly all that it allocates, apart from the graph, so at the usual pace
// collecting would take a quarter of its time and free little.
const (
	tightGrowth      = 60
	looseGrowth      = 600
	firstCheckGrowth = 4000
)

// largeHeap is where freeing the graph saves more page faults than it costs.
const largeHeap = 64 << 20

// tuneCollector spares small runs any collection.
func tuneCollector(command string) {
	if command == "check" {
		allowGrowth(firstCheckGrowth, looseGrowth)
	} else {
		allowGrowth(looseGrowth, tightGrowth)
	}
}

// collectGraph lets the comparison reuse the memory that reading a large graph took.
func collectGraph() {
	allocated := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	if metrics.Read(allocated); allocated[0].Value.Uint64() > largeHeap {
		runtime.GC()
		allowGrowth(looseGrowth, tightGrowth)
	}
}

// allowGrowth sets the pace until the next collection, and after it.
func allowGrowth(now, later int) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(now)
		runtime.AddCleanup(new(*int), func(percent int) { debug.SetGCPercent(percent) }, later)
	}
}
