package unwind

import (
	"cmp"
	"math/bits"
	"math/rand/v2"
	"sync/atomic"

	"cairn/engine/arch"
)

// CachePolicy is whether an address space remembers how to step from each address.
type CachePolicy uint8

// The cache policies. The shared cache takes no lock, so threads need none of their own.
const (
	CacheShared CachePolicy = iota // The default. Call Flush when code changes.
	CacheNone
)

// DefaultCacheSize is how many addresses a new address space remembers.
const DefaultCacheSize = 8192

const (
	ways         = 4 // The places that an address may take.
	maxCacheSize = 1 << 26
)

// cache is a hash table that forgets. Its length is zero or a power of two.
type cache []atomic.Pointer[plan]

// SetCachePolicy chooses a policy, and empties the cache.
func (s *AddressSpace) SetCachePolicy(policy CachePolicy) {
	s.resetCache(func() { s.policy = policy })
}

// SetCacheSize makes room for at least so many addresses, and empties the cache.
func (s *AddressSpace) SetCacheSize(addresses int) {
	s.resetCache(func() { s.cacheSize = 1 << bits.Len(uint(min(max(addresses, ways), maxCacheSize)-1)) })
}

func (s *AddressSpace) resetCache(change func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	change()
	var fresh cache
	if s.policy != CacheNone {
		fresh = make(cache, s.cacheSize)
	}
	s.cache.Store(&fresh)
}

// Flush forgets what was learnt about the code from start up to end. Cursors keep what they know of the frame that they stand on.
func (s *AddressSpace) Flush(start, end arch.Addr) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	// A look-up that is under way stores its stale result in the old table.
	old := *s.cache.Load()
	kept := make(cache, len(old))
	for i := range old {
		if p := old[i].Load(); p != nil && (p.pc.Addr < start || p.pc.Within() >= end) {
			kept[i].Store(p)
		}
	}
	s.cache.Store(&kept)
}

func (s *AddressSpace) planAt(pc arch.PC) *plan {
	table := *s.cache.Load()
	if len(table) == 0 {
		return s.makePlan(pc)
	}
	const golden = 0x9e3779b97f4a7c15
	hash, mask := uint64(pc.Addr)*golden>>32, uint64(len(table)-1)
	var free *atomic.Pointer[plan]
	for way := range uint64(ways) {
		entry := &table[(hash+way)&mask]
		p := entry.Load()
		if p == nil {
			free = cmp.Or(free, entry)
		} else if p.pc == pc {
			return p
		}
	}
	p := s.makePlan(pc)
	cmp.Or(free, &table[(hash+rand.Uint64N(ways))&mask]).Store(p)
	return p
}
