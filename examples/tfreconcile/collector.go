package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// streamingHeap and checkingHeap are how large the heap gets before the first collection. A check keeps
	// most of what it allocates, so collecting early gains it nothing and costs a quarter of its time.
	streamingHeap = 24 << 20
	checkingHeap  = 160 << 20
	// After that the heap may grow by leastGCPercent, and by up to slackBytes more.
	leastGCPercent = 45
	slackBytes     = 112 << 20
	// runtimeHeap is the runtime's own first goal, at 100 percent.
	runtimeHeap = 4 << 20
)

// tuneCollector spares small runs any collection, and keeps large ones small.
func tuneCollector(command string) {
	switch {
	case os.Getenv("GOGC") != "":
	case command == "check":
		setGCPercent(100 * checkingHeap / runtimeHeap)
	default:
		setGCPercent(100 * streamingHeap / runtimeHeap)
	}
}

// setGCPercent holds until the next collection, and then follows the live heap.
func setGCPercent(percent uint64) {
	debug.SetGCPercent(int(percent))
	runtime.AddCleanup(new(*int), func(live []metrics.Sample) {
		metrics.Read(live)
		setGCPercent(leastGCPercent + min(300, 100*slackBytes/(1+live[0].Value.Uint64())))
	}, []metrics.Sample{{Name: "/gc/heap/live:bytes"}})
}
