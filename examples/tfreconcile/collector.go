package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// firstGCPercent puts the first collection off until the heap has 24 MiB, which a typical check never reaches.
	firstGCPercent = 600
	// After that the heap may grow by leastGCPercent, and by up to slackBytes more.
	leastGCPercent = 45
	slackBytes     = 64 << 20
)

// tuneCollector spares small runs any collection, and keeps large ones small.
func tuneCollector() {
	if os.Getenv("GOGC") == "" {
		setGCPercent(firstGCPercent)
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
