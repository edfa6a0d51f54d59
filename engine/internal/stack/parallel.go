package stack

import (
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
)

// Gather gives what read makes of each thread, sharing them among the processors.
// After an error, which the snapshot keeps, some results are zero.
func Gather[T any](t *Target, threads []*Thread, read func(*Thread) T) []T {
	const batch = 16
	results := make([]T, len(threads))
	var readers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0))
	start := 0
	for some := range slices.Chunk(threads, batch) {
		into := results[start:]
		start += len(some)
		work := func() {
			for i, thread := range some {
				into[i] = read(thread)
			}
		}
		if len(threads) <= batch {
			work()
		} else {
			readers.Go(func() error { return t.Read(work) })
		}
	}
	_ = readers.Wait()
	return results
}
