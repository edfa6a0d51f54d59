package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// keepHeapSmall holds a report's heap close to what is in use, as nearly all that it allocates is written out and dropped at once.
// A heap of a few megabytes gets more room than that, or it would be collected all the time. The user's GOGC overrides this.
// A long report comes, collection by collection, to the room that Go gives by default.
// Beside GOGC=100, it lowers the peak by 11% for ceph-osd and by 13 to 29% for Go programs, for 8% and 20 to 55% more processor time.
func keepHeapSmall() (undo func()) {
	const leastPercent, usualPercent, mostPercent, leastRoom = 33, 100, 200, 4 << 20
	if os.Getenv("GOGC") != "" {
		return func() {}
	}
	var mu sync.Mutex
	before, undone := debug.SetGCPercent(mostPercent), false
	var times uint64
	var adjust func()
	adjust = func() {
		mu.Lock()
		defer mu.Unlock()
		if !undone {
			live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
			metrics.Read(live)
			times++
			least := min(leastPercent+times/4, usualPercent)
			debug.SetGCPercent(int(min(max(100*leastRoom/(live[0].Value.Uint64()+1), least), mostPercent)))
			afterCollection(adjust)
		}
	}
	afterCollection(adjust)
	return func() {
		mu.Lock()
		defer mu.Unlock()
		undone = true
		debug.SetGCPercent(before)
	}
}

// afterCollection has do called once the next collection has ended.
func afterCollection(do func()) { runtime.AddCleanup(new(*byte), func(do func()) { do() }, do) }
