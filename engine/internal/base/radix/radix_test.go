package radix

import (
	"cmp"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestSortsAsAStableSortDoes(t *testing.T) {
	type element struct {
		key   uint64
		order int
	}
	rapid.Check(t, func(t *rapid.T) {
		mask, count := rapid.Uint64().Draw(t, "mask"), rapid.IntRange(0, 400).Draw(t, "count")
		var got []element
		for i, key := range rapid.SliceOfN(rapid.Uint64(), count, count).Draw(t, "keys") {
			got = append(got, element{key * 0x9e3779b97f4a7c15 & mask, i})
		}
		want := slices.Clone(got)
		slices.SortStableFunc(want, func(a, b element) int { return cmp.Compare(a.key, b.key) })
		if Sort(got, func(e element) uint64 { return e.key }); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
