package stack

import (
	"sync/atomic"

	"cairn/engine/arch"
	"cairn/engine/internal/base/mapfile"
)

// recent bounds what a pass over thousands of threads leaves behind. With all values of 2,000 threads, to keep only
// the last stacks' memos saves a quarter of the memory, and to give back the core's pages three quarters.
type recent struct {
	stacks [32]atomic.Pointer[Stack] // Those that have a memo.
	next   atomic.Uint64
	visits atomic.Uint64
}

// recall gives the stack's memo. To make one, it takes away that of the stack read longest ago.
func (s *Stack) recall() *stackMemo {
	memo := s.memo.Load()
	if memo == nil {
		r := &s.Thread.target.recent
		if oldest := r.stacks[r.next.Add(1)%uint64(len(r.stacks))].Swap(s); oldest != nil {
			oldest.memo.Store(nil)
		}
		memo = new(stackMemo)
		s.memo.Store(memo)
		s.Thread.Visit()
	}
	return memo
}

// Visit notes that the thread's stack is about to be read. The kernel maps far more around a page than is read of it,
// so every so many threads the core's pages are given back.
func (t *Thread) Visit() {
	const shedEvery = 8
	if t.Task == nil && t.target.recent.visits.Add(1)%shedEvery == 0 {
		sp, _ := t.Registers.Word(t.target.Arch.SP)
		mapfile.ShedFile(t.target.Memory.Held(arch.Addr(sp)))
	}
}
