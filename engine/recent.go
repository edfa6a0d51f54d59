package engine

import (
	"slices"
	"sync"

	"cairn/engine/internal/mapfile"
)

// recentThreads are the threads whose stacks were read last. The pages of the others are given back, or a pass
// over thousands of threads would end with all their stacks resident: the kernel maps far more around a page than is read.
type recentThreads struct {
	mu      sync.Mutex
	threads [32]*Thread
	next    int
}

// touch notes that the thread's stack is about to be read. It runs within read.
func (t *Thread) touch() {
	s := t.snapshot
	if s.Live || t.Goroutine || len(s.threads) < 4*len(s.recent.threads) {
		return
	}
	if oldest := s.recent.add(t); oldest != nil {
		sp, _ := oldest.registers.Word(s.Arch.SP)
		mapfile.Shed(s.memory.Held(Addr(sp)))
	}
}

// add gives the thread that t pushes out, or nil.
func (r *recentThreads) add(t *Thread) (oldest *Thread) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Contains(r.threads[:], t) {
		oldest, r.threads[r.next] = r.threads[r.next], t
		r.next = (r.next + 1) % len(r.threads)
	}
	return oldest
}
