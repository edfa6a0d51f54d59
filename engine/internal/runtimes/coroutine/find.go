package coroutine

import (
	"context"
	"errors"
	"slices"

	"cairn/engine/arch"
	"cairn/engine/internal/debug/plumbing"
	"cairn/engine/internal/heap"
)

const (
	// maxScanned is how many bytes are searched for pointers that lead to frames.
	maxScanned = 32 << 20
	// window is how much is taken to be one object where the allocator does not say, and granule what is searched at a time.
	window, granule = 256, 64
)

var errTooMuch = errors.New("coroutines may be missing, as only the first 32 MiB that the stacks and globals lead to are searched for them")

type span struct{ start, end arch.Addr }

// search looks for frames. Handles are mostly hidden in callbacks and void pointers, so any word may be a pointer.
type search struct {
	Runtime
	functions map[arch.Addr]*function
	heap      *heap.Heap // Nil where the allocator is not glibc's.
	frames    map[arch.Addr]*frame
	queue     []span
	queued    map[arch.Addr]bool // The starts of blocks, and granules.
	dead      []span             // What lies below the threads' stack pointers.
}

// find gives the frames that malloc has handed out, and those of other allocators that the stacks and globals lead to.
func (r Runtime) find(functions map[arch.Addr]*function) (map[arch.Addr]*frame, error) {
	s := &search{Runtime: r, functions: functions, frames: map[arch.Addr]*frame{}, queued: map[arch.Addr]bool{}}
	if reader, has := r.Heap.(*heap.Reader); has {
		s.heap, _ = reader.Walk(context.Background())
	}
	s.addRoots()
	if s.heap != nil {
		for block := range s.heap.All {
			if block.State == heap.InUse && s.addFrame(block.Start) != nil {
				s.enqueue(block.Start, block.End())
			}
		}
	}
	left := arch.Addr(maxScanned)
	for ; len(s.queue) > 0 && left > 0; s.queue = s.queue[1:] {
		next := s.queue[0]
		size := min(next.end-next.start, left, maxScanned/4) // One vast array must not take it all.
		s.scan(next.start, next.start+size)
		left -= size
	}
	if len(s.queue) > 0 && s.heap == nil {
		return s.frames, errTooMuch
	}
	return s.frames, nil
}

func (s *search) addRoots() {
	for _, t := range s.Threads {
		sp, _ := t.Registers.Word(s.Arch.SP)
		if region := s.Memory.RegionAt(arch.Addr(sp)); region != nil { // glibc keeps the thread-locals at its top.
			s.dead, s.queue = append(s.dead, span{region.Start, arch.Addr(sp)}), append(s.queue, span{arch.Addr(sp), region.End})
		}
	}
	for _, t := range s.Threads {
		for _, register := range s.Arch.Registers {
			if word, known := t.Registers.Word(register.Number); known {
				s.follow(arch.Addr(word), 0)
			}
		}
	}
	for _, m := range s.Modules.All() {
		if plumbing.IsLibrary(m) {
			continue
		}
		for _, region := range s.Memory.Regions {
			if region.Start < m.End && region.End > m.Start && region.MayWrite() {
				s.queue = append(s.queue, span{max(region.Start, m.Start), min(region.End, m.End)})
			}
		}
	}
}

func (s *search) scan(start, end arch.Addr) {
	word := s.Arch.WordSize
	for start &^= arch.Addr(word - 1); start < end; {
		data := s.Memory.Held(start)
		if len(data) < word {
			start = (start | 4095) + 1
			continue
		}
		data = data[:min(arch.Addr(len(data)), end-start+arch.Addr(word-1))&^arch.Addr(word-1)]
		for at := 0; at < len(data); at += word {
			if pointer := arch.Addr(s.Arch.Uint(data[at : at+word])); pointer > 4096 {
				s.follow(pointer, start+arch.Addr(at+word))
			}
		}
		start += arch.Addr(len(data))
	}
}

// follow takes a word for a pointer. beside is where the next word lies, which in a vector is the end of its elements.
func (s *search) follow(pointer, beside arch.Addr) {
	pointer = s.Arch.Untagged(pointer) &^ 3 // Libraries keep flags in the lowest bits.
	region := s.Memory.RegionAt(pointer)
	if !region.MayWrite() || s.frames[pointer] != nil {
		return
	}
	if s.heap != nil {
		if block, known := s.heap.Find(pointer); known {
			if block.State == heap.InUse {
				s.addFrameAt(pointer)
				s.enqueue(block.Start, block.End())
			}
			return
		}
	}
	for _, dead := range s.dead {
		if dead.start <= pointer && pointer < dead.end {
			return
		}
	}
	end := pointer + window
	if f := s.addFrameAt(pointer); f != nil {
		end = f.addr + arch.Addr(f.layout().size)
	} else if last, _ := s.Memory.Pointer(beside); last > end && last <= region.End && last-pointer < maxScanned/32 {
		end = last
	}
	for at := pointer &^ (granule - 1); at < min(end, region.End); at += granule {
		s.enqueue(at, at+granule)
	}
}

func (s *search) enqueue(start, end arch.Addr) {
	if !s.queued[start] {
		s.queued[start], s.queue = true, append(s.queue, span{start, end})
	}
}

// addFrameAt adds the frame that a pointer leads to, be it a handle or a pointer to the promise.
func (s *search) addFrameAt(pointer arch.Addr) *frame {
	if f := s.addFrame(pointer); f != nil {
		return f
	}
	return s.addFrame(pointer - arch.Addr(2*s.Arch.WordSize))
}

// addFrame gives the coroutine that lies at an address, or nil. One that has ended has no function to resume it.
func (s *search) addFrame(addr arch.Addr) *frame {
	if known := s.frames[addr]; known != nil {
		return known
	}
	f := s.functions[s.Memory.Field(addr, 0)]
	if f == nil || !f.isDestroyedBy(s.Memory.Field(addr, 1)) {
		return nil
	}
	if !s.Memory.RegionAt(addr).MayWrite() { // clang keeps a table of the same two words.
		return nil
	}
	// clang may put a frame on its caller's stack, and nothing shows when it is destroyed there.
	if at := f.pointOf(addr); at != nil && (!at.initial || !s.isOnStack(addr)) {
		s.frames[addr] = &frame{function: f, addr: addr, point: at}
	}
	return s.frames[addr]
}

func (s *search) isOnStack(addr arch.Addr) bool {
	return slices.ContainsFunc(s.dead, func(below span) bool { return s.Memory.RegionAt(below.start) == s.Memory.RegionAt(addr) })
}
