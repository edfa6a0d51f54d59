package hotspot

import (
	"sort"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/base/lazy"
)

// codeCache is where the runtime keeps all the code that it generates.
type codeCache struct {
	heaps       []codeHeap
	interpreter span
	entryReturn arch.Addr // Where Java returns to, in the stub through which native code calls it.
	codelets    *lazy.Value[[]codelet]
}

type span struct{ start, end arch.Addr }

func (s span) has(addr arch.Addr) bool { return s.start <= addr && addr < s.end }

type codeHeap struct {
	span
	segments arch.Addr // A byte for each, which says how far to go back toward the start of its block.
	shift    uint64    // Of a segment's size.
}

func (r *reader) readCodeCache() codeCache {
	const maxHeaps = 16
	cache := codeCache{entryReturn: r.static("StubRoutines::_call_stub_return_address"), codelets: new(lazy.Value[[]codelet])}
	list := r.At(r.static("CodeCache::_heaps"), "GrowableArray<int>")
	for heap := range r.Each(list.Pointer("_data"), min(list.As("GrowableArrayBase").Uint("_len"), maxHeaps), "CodeHeap") {
		code, segments := r.At(heap.Place("_memory"), "VirtualSpace"), r.At(heap.Place("_segmap"), "VirtualSpace")
		committed := span{code.Pointer("_low"), code.Pointer("_high")}
		cache.heaps = append(cache.heaps, codeHeap{committed, segments.Pointer("_low"), heap.Uint("_log2_segment_size")})
	}
	if queue := r.At(r.static("AbstractInterpreter::_code"), "StubQueue"); queue.Addr != 0 {
		start := queue.Pointer("_stub_buffer")
		cache.interpreter = span{start + queue.Pointer("_queue_begin"), start + queue.Pointer("_queue_end")}
	}
	return cache
}

func (c *codeCache) heapAt(addr arch.Addr) *codeHeap {
	for i := range c.heaps {
		if c.heaps[i].has(addr) {
			return &c.heaps[i]
		}
	}
	return nil
}

// blob is a CodeBlob: a compiled method, a stub, or a group of those.
type blob struct {
	addr          arch.Addr
	name          string
	code          span
	frameSize     int64     // In bytes. Zero where it has none that is fixed.
	frameComplete arch.Addr // Where its prologue ends.
	oopMaps       arch.Addr
	compiled      *compiled // Nil unless it is a method's.
	err           error
}

// blobAt finds the blob whose code holds addr, or nil.
func (r *reader) blobAt(addr arch.Addr) *blob {
	const unused, farthest = 0xff, 1 << 16
	heap := r.cache.heapAt(addr)
	if heap == nil {
		return nil
	}
	segment := (addr - heap.start) >> heap.shift
	for hops := 0; ; hops++ {
		back := arch.Addr(r.Uint(heap.segments+segment, 1))
		if back == unused || back > segment || hops == farthest {
			return nil
		} else if back == 0 {
			break
		}
		segment -= back
	}
	block := r.At(heap.start+segment<<heap.shift, "HeapBlock::Header")
	if !block.Flag("_used") {
		return nil
	}
	b := r.blob(block.Addr + r.sizeOf("HeapBlock"))
	if r.Err != nil || !b.code.has(addr) {
		return nil
	}
	return b
}

func (r *reader) blob(addr arch.Addr) *blob {
	b := r.blobs.Get(addr, func() *blob {
		r := r.reader()
		own := r.At(addr, "CodeBlob")
		b := &blob{addr: addr, name: cString(&r.Reader, own.Pointer("_name")), oopMaps: own.Pointer("_oop_maps")}
		if r.release < 25 {
			b.code = span{own.Pointer("_code_begin"), own.Pointer("_code_end")}
		} else {
			b.code = span{addr + own.Pointer("_code_offset"), addr + own.Pointer("_data_offset")}
		}
		b.frameSize, b.frameComplete = max(own.Int("_frame_size"), 0)*word, b.code.start.Add(own.Int("_frame_complete_offset"))
		if b.name == "nmethod" || b.name == "native nmethod" {
			b.compiled = r.readCompiled(own.As("nmethod"), b)
		}
		b.err = r.Err
		return b
	})
	r.Fail(b.err)
	return b
}

// deoptimises reports whether the blob replaces a compiled frame by interpreted ones.
func (b *blob) deoptimises() bool {
	return b.name == "DeoptimizationBlob" || b.name == "UncommonTrapBlob"
}

// thaws reports whether the blob brings a virtual thread's frames back from the heap.
func (b *blob) thaws() bool { return strings.HasPrefix(b.name, "StubRoutines (continuation") }

// isUpcall reports whether the blob lets native code call a method handle.
func (b *blob) isUpcall() bool {
	return b.name == "UpcallStub" || strings.HasPrefix(b.name, "upcall_stub")
}

func (b *blob) isAdapter() bool { return strings.Contains(b.name, "adapters") }

// codelet is a part of the interpreter.
type codelet struct {
	start arch.Addr
	role  role
}

// role is what the frame pointer means in a codelet.
type role uint8

const (
	inOther  role = iota // It is the frame's own, unless that frame is in a call.
	inCall               // It is the frame's own, which is about to call.
	inReturn             // It is the frame's own, whose callee has not returned or has only just.
	inEntry              // It is the caller's at first, and then that of a frame which grows to its size.
)

func (r *reader) codeletAt(addr arch.Addr) role {
	all := r.cache.codelets.Get(r.reader().readCodelets)
	if i := sort.Search(len(all), func(i int) bool { return all[i].start > addr }); i > 0 {
		return all[i-1].role
	}
	return inOther
}

func (r *reader) readCodelets() (all []codelet) {
	const maxCodelets = 1 << 10
	for at := r.cache.interpreter.start; at < r.cache.interpreter.end && len(all) < maxCodelets && r.Err == nil; {
		own, role := r.At(at, "InterpreterCodelet"), inOther
		switch name := cString(&r.Reader, own.Pointer("_description")); {
		case strings.HasSuffix(name, "return entry points"), name == "deoptimization entry points":
			role = inReturn
		case strings.Contains(name, "invoke"):
			role = inCall
		case strings.Contains(name, "method entry point"):
			role = inEntry
		}
		all = append(all, codelet{at, role})
		at += own.Pointer("_size")
	}
	return all
}

// savedRegisters tells where a stub keeps its caller's registers during the call that returns to pc: so many bytes above its SP.
func (r *reader) savedRegisters(b *blob, pc arch.Addr) map[uint32]arch.Addr {
	const typeBits, calleeSaved, derived, slotSize = 2, 2, 3, 4
	saved, firstSlot := map[uint32]arch.Addr{}, uint32(r.constant("ConcreteRegisterImpl::number_of_registers")+7)&^7
	pairs, data := r.oopMapPairs(b)
	for _, pair := range pairs {
		if b.code.start+pair.Pointer("_pc_offset") != pc {
			continue
		}
		oopMap := r.At(data.start+pair.Pointer("_oopmap_offset"), "ImmutableOopMap")
		start := oopMap.Addr + r.sizeOf("ImmutableOopMap")
		s := r.streamOf(start, uint64(data.end-start))
		for range min(oopMap.Uint("_count"), uint64(s.Left())) {
			switch value := s.uint(); value & (1<<typeBits - 1) {
			case calleeSaved:
				if register := s.uint(); value>>typeBits >= firstSlot {
					saved[register] = arch.Addr(value>>typeBits-firstSlot) * slotSize
				}
			case derived:
				s.uint()
			}
		}
		r.done(&s)
	}
	return saved
}

// oopMapPairs lists the calls in a blob at which the collector may run, and gives the data that describes them.
func (r *reader) oopMapPairs(b *blob) (pairs []record, data span) {
	const maxPairs = 1 << 16
	if b.oopMaps == 0 {
		return nil, data
	}
	set, size := r.At(b.oopMaps, "ImmutableOopMapSet"), r.sizeOf("ImmutableOopMapPair")
	data = span{set.Addr + r.sizeOf("ImmutableOopMapSet"), set.Addr + set.Pointer("_size")}
	for range min(set.Uint("_count"), maxPairs) {
		pairs = append(pairs, r.At(data.start, "ImmutableOopMapPair"))
		data.start += size
	}
	return pairs, data
}
