package heap

import (
	"cmp"
	"context"
	"debug/elf"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"cairn/engine/arch"
	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/debug/plumbing"
	"cairn/engine/internal/image/glibc"
	"cairn/engine/internal/image/module"
	"cairn/engine/internal/stack"
)

// What is walked merely because a pointer is shown: arenas of so many bytes, and so many pages in search of mapped blocks.
const (
	smallHeap = 16 << 20
	fewPages  = 1024
)

// Reader reads the heap of one snapshot, as far as it is asked to. It is safe for concurrent use.
type Reader struct {
	*stack.Target

	malloc lazy.Value[*glibc.Malloc]
	small  lazy.Value[*Heap]
	whole  once[Heap]
	census once[Census]
}

// once holds the result of work that may be cancelled, and is then begun again by the next who asks.
type once[T any] struct {
	sync.Mutex
	atomic.Pointer[T]
}

func (o *once[T]) get(ctx context.Context, work func() (*T, error)) (*T, error) {
	o.Lock()
	defer o.Unlock()
	if o.Load() == nil {
		result, err := work()
		if err != nil || ctx.Err() != nil {
			return nil, cmp.Or(err, ctx.Err())
		}
		o.Store(result)
	}
	return o.Load(), nil
}

// libraries gives the modules that may hold the allocator: the C library, or else the executable.
func (r *Reader) libraries() []*module.Module {
	found := slices.DeleteFunc(r.Modules.All(), func(m *module.Module) bool { return plumbing.Stem(m.Name) != "libc" })
	if main := r.Modules.Main(); len(found) == 0 && main != nil && !slices.Contains(main.NoteOwners, "Go") {
		return []*module.Module{main}
	}
	return found
}

func (r *Reader) allocator() *glibc.Malloc {
	return r.malloc.Get(func() (found *glibc.Malloc) {
		for _, m := range r.libraries() {
			if malloc := glibc.FindMalloc(r.Memory, r.variablesOf(m)); malloc != nil && (found == nil || malloc.Size() > found.Size()) {
				found = malloc
			}
		}
		return found
	})
}

// variablesOf gives a module's writable memory. A static program's may be vast, and the library's zeroed variables come last in it.
func (r *Reader) variablesOf(m *module.Module) (spans []glibc.Span) {
	const most = 256 << 10
	initialised := m.End
	if m == r.Modules.Main() && m.Binary() != nil {
		for _, segment := range m.Binary().Segments {
			if segment.Type == elf.PT_LOAD {
				initialised = m.Bias.ToProcess(segment.Addr) + arch.Addr(segment.FileSize)
			}
		}
	}
	for i := range r.Memory.Regions {
		if region := &r.Memory.Regions[i]; region.Start < m.End && region.End > m.Start && (region.Writable || region.FlagsUnknown) {
			spans = append(spans, glibc.Span{Start: max(region.Start, m.Start), End: min(region.End, m.End)})
		}
	}
	if m.End-initialised > most {
		return without(spans, []glibc.Span{{Start: initialised, End: m.End - most}})
	}
	return spans
}

func (r *Reader) walk(ctx context.Context, pages int) *Heap {
	var threads []arch.Addr
	running := false
	for _, t := range r.Threads {
		if pointer, known := t.Registers.ThreadPointer(); known && pointer != 0 {
			threads = append(threads, pointer)
		}
		// A program with one thread takes no locks.
		pc, _ := t.Registers.Word(r.Arch.PC)
		running = running || t.Syscall == "" && !t.Crashed && slices.Contains(r.libraries(), r.Modules.At(arch.Addr(pc)))
	}
	h := walk(ctx, r.Memory, r.allocator(), threads, pages)
	h.InFlux = h.InFlux || running
	return h
}

func (r *Reader) isUsed() bool {
	malloc := r.allocator()
	return malloc != nil && (malloc.Size() > 0 || malloc.MappedBytes > 0)
}

// IsSmall reports whether there is a heap that costs next to nothing to walk.
func (r *Reader) IsSmall() bool { return r.isUsed() && r.allocator().Size() <= smallHeap }

// InArena reports, without a walk, whether an address may be in a block that can be freed and stay mapped.
func (r *Reader) InArena(addr arch.Addr) bool {
	return r.isUsed() && slices.ContainsFunc(r.allocator().Arenas, func(a glibc.Arena) bool {
		return a.Scattered || slices.ContainsFunc(a.Segments, func(s glibc.Segment) bool { return s.Holds(r.Arch.Untagged(addr)) })
	})
}

// Known gives the heap if it is small or has been walked, or else nil.
func (r *Reader) Known() *Heap {
	if h := r.whole.Load(); h != nil {
		return h
	}
	return r.small.Get(func() *Heap {
		if !r.IsSmall() {
			return nil
		}
		return r.walk(context.Background(), fewPages)
	})
}

// Walk gives the heap, however large it is. It is nil where glibc's allocator has handed out nothing.
func (r *Reader) Walk(ctx context.Context) (*Heap, error) {
	if h := r.Known(); !r.isUsed() || h != nil && !h.cutShort {
		return h, nil
	}
	return r.whole.get(ctx, func() (*Heap, error) {
		defer r.Program.Busy("Walking the heap")()
		return r.walk(ctx, math.MaxInt), nil
	})
}

// Find gives the block at an address, where that is known without walking a large heap.
func (r *Reader) Find(addr arch.Addr) (Block, bool) {
	if h := r.Known(); h != nil {
		return h.Find(r.Arch.Untagged(addr))
	}
	return Block{}, false
}

// IsFreed reports whether an address is known to be in a freed block.
func (r *Reader) IsFreed(addr arch.Addr) bool {
	b, _ := r.Find(addr)
	return b.State == Freed
}

// Walked reports whether a large heap has been walked, so that more is known of pointers than at first.
func (r *Reader) Walked() bool { return r.whole.Load() != nil }
