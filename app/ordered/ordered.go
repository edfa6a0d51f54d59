// Package ordered shares work among the processors, and gives the results in the order of their items.
package ordered

import (
	"iter"
	"runtime"
	"slices"
)

// Map yields each item with what work makes of it. It works only a little ahead of the loop, and so holds few results.
func Map[T, R any](items []T, work func(T) R) iter.Seq2[T, R] {
	const largestBatch = 8
	return func(yield func(T, R) bool) {
		workers := runtime.GOMAXPROCS(0)
		size := min(largestBatch, 1+len(items)/(4*workers*largestBatch))
		var pending []chan []R
		started := 0
		for batch := range slices.Chunk(items, size) {
			for ; started < len(items) && len(pending) <= 3*workers; started += size {
				pending = append(pending, start(items[started:min(started+size, len(items))], work))
			}
			for i, result := range <-pending[0] {
				if !yield(batch[i], result) {
					return
				}
			}
			pending = pending[1:]
		}
	}
}

func start[T, R any](batch []T, work func(T) R) chan []R {
	done := make(chan []R, 1)
	go func() {
		results := make([]R, len(batch))
		for i, item := range batch {
			results[i] = work(item)
		}
		done <- results
	}()
	return done
}
