package glibc

import (
	"slices"

	"cairn/engine/arch"
)

// smallCacheBins is how many lists of a thread's cache hold chunks of one size each.
const smallCacheBins = 64

// CacheLayout is a form of struct tcache_perthread_struct: a count for each list, and then their heads.
type CacheLayout struct {
	bins, countSize int
	countsRoom      bool // The counts are of the places left.
}

// CacheLayouts are those of 2.26, 2.30 and 2.42.
var CacheLayouts = [...]CacheLayout{{smallCacheBins, 1, false}, {smallCacheBins, 2, false}, {smallCacheBins + 12, 2, true}}

// CacheSize gives the size of the struct.
func (m *Malloc) CacheSize(l CacheLayout) uint64 { return uint64(l.bins * (l.countSize + int(m.Word))) }

// CacheBin is one list of a thread's cache.
type CacheBin struct {
	Head  arch.Addr // A block, not a chunk.
	Count int
}

// ReadCache reads a block as if it were a thread's cache.
func (m *Malloc) ReadCache(at arch.Addr, l CacheLayout, room []CacheBin) []CacheBin {
	data, err := m.memory.Bytes(at, m.CacheSize(l))
	if err != nil {
		return nil
	}
	bins, heads, format, limit := room[:0], data[l.bins*l.countSize:], m.memory.Arch.Format, 0
	for i := range l.bins {
		head, count := format.Uint(heads[i*int(m.Word):][:m.Word]), format.Uint(data[i*l.countSize:][:l.countSize])
		bins = append(bins, CacheBin{arch.Addr(head), int(count)})
		limit = max(limit, int(count))
	}
	for i := 0; l.countsRoom && i < len(bins); i++ {
		bins[i].Count = limit - bins[i].Count
	}
	return bins
}

// FitsCacheBin reports whether a chunk of a size belongs on a list.
func (m *Malloc) FitsCacheBin(chunk arch.Addr, bin int) bool {
	return min(int((chunk-m.MinChunk)/m.Align), smallCacheBins) == min(bin, smallCacheBins)
}

// LargestCached is the size of the largest chunk that a thread keeps, unless a tunable says otherwise.
func (m *Malloc) LargestCached() arch.Addr { return m.MinChunk + (smallCacheBins-1)*m.Align }

// CacheKeys lists what may be the random number with which the library marks cached blocks since 2.34.
// Before that the mark is the cache's address.
func (m *Malloc) CacheKeys() (keys []arch.Addr) {
	for _, value := range m.variables {
		if value > 1<<24 && (m.Word == 4 || m.memory.RegionAt(value) == nil) {
			keys = append(keys, value)
		}
	}
	slices.Sort(keys)
	return keys
}
