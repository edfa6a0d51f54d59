package engine

import (
	"slices"
	"sync"

	"cairn/engine/internal/mapfile"
)

// manyThreads is the number from which it matters what each thread leaves behind.
const manyThreads = 128

// recentStacks are those that were read last. The others give up their memos and their pages, or a pass over
// thousands of threads would end with all of them resident: the kernel maps far more around a page than is read.
type recentStacks struct {
	mu     sync.Mutex
	stacks [12]*Stack
	next   int
}

// touch notes that the stack is about to be read. It runs within read.
func (s *Stack) touch() {
	snapshot := s.Thread.snapshot
	if len(snapshot.threads) < manyThreads {
		return
	}
	if oldest := snapshot.recent.add(s); oldest != nil {
		oldest.memo.forget()
		oldest.Thread.shed()
	}
}

// add gives the stack that s pushes out, or nil.
func (r *recentStacks) add(s *Stack) (oldest *Stack) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Contains(r.stacks[:], s) {
		oldest, r.stacks[r.next] = r.stacks[r.next], s
		r.next = (r.next + 1) % len(r.stacks)
	}
	return oldest
}

// shed gives back the pages of one of many threads' stack and registers.
func (t *Thread) shed() {
	if s := t.snapshot; len(s.threads) >= manyThreads && !t.Goroutine {
		sp, _ := t.registers.Word(s.Arch.SP)
		mapfile.Shed(s.memory.Held(Addr(sp)))
		mapfile.Shed(t.registers.Bytes(s.Arch.SP))
	}
}
