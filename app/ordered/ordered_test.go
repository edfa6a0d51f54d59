package ordered

import (
	"runtime"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"
)

func TestResultsComeInOrderAndLittleAhead(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		items, wanted := make([]int, rapid.IntRange(0, 5000).Draw(t, "items")), rapid.IntRange(1, 5000).Draw(t, "wanted")
		for i := range items {
			items[i] = i
		}
		var worked atomic.Int64
		got := 0
		for item, square := range Map(items, func(n int) int { worked.Add(1); return n * n }) {
			if item != got || square != got*got {
				t.Fatalf("result %d is %d, of %d", got, square, item)
			}
			if got++; got == wanted {
				break
			}
		}
		if ahead := int(worked.Load()) - got; got != min(wanted, len(items)) || ahead > 32*runtime.GOMAXPROCS(0) {
			t.Fatalf("%d results of %d, and %d worked ahead", got, len(items), ahead)
		}
	})
}
