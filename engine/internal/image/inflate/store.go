package inflate

import (
	"slices"
	"sync"

	"cairn/engine/internal/image/cache"
)

// store copies inflated grains into the cache, behind the backs of their readers.
type store struct {
	pages *cache.Pages
	out   []byte

	mu      sync.Mutex
	pending []int
	busy    bool
	writer  sync.WaitGroup
}

func (s *store) add(g int) {
	const batch = 8
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pending = append(s.pending, g)
	if len(s.pending) >= batch && !s.busy {
		s.busy = true
		s.writer.Go(s.drain)
	}
}

func (s *store) drain() {
	s.mu.Lock()
	grains := s.pending
	s.pending = nil
	s.mu.Unlock()
	slices.Sort(grains)
	for grains = slices.Compact(grains); len(grains) > 0; {
		run := 1
		for run < len(grains) && grains[run] == grains[0]+run {
			run++
		}
		s.pages.Write(grains[0], s.out[grains[0]*grain:min((grains[0]+run)*grain, len(s.out))])
		grains = grains[run:]
	}
	s.mu.Lock()
	s.busy = false
	s.mu.Unlock()
}

func (s *store) close() {
	s.writer.Wait()
	s.drain()
	s.pages.Close()
}
