package main

import (
	"os"
	"runtime"
	"runtime/debug"
)

// Garbage collection targets, in percent. The first puts the first collection
// off until the heap has 24 MiB, which a typical check never reaches.
const (
	firstGCPercent = 600
	laterGCPercent = 60
)

// tuneCollector spares small runs any collection, and keeps large ones small.
func tuneCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	debug.SetGCPercent(firstGCPercent)
	runtime.AddCleanup(new(*int), func(percent int) { debug.SetGCPercent(percent) }, laterGCPercent)
}
