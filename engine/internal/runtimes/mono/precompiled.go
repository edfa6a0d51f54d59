package mono

import (
	"cmp"
	"slices"
	"sort"

	"cairn/engine/arch"
	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/runtimes/jit"
	"cairn/engine/internal/runtimes/mono/ecma"
)

// precompiled is the code of an assembly that was compiled ahead of time.
type precompiled struct {
	image, module arch.Addr // Its MonoImage and MonoAotModule.
	start, end    arch.Addr
	bodies        lazy.Value[[]body] // By address.
}

type body struct {
	start arch.Addr
	index uint64 // A method's row less one; beyond the last row come wrappers and generic instances.
}

func (rt *Runtime) precompiledAt(addr arch.Addr) *jit.Method {
	r := rt.reader()
	for _, p := range rt.precompiled.Get(r.listPrecompiled) {
		if addr < p.start || addr >= p.end {
			continue
		}
		bodies := p.bodies.Get(func() []body { return r.listBodies(p) })
		i := sort.Search(len(bodies), func(i int) bool { return bodies[i].start > addr })
		if i == 0 {
			break
		}
		end := p.end
		if i < len(bodies) {
			end = bodies[i].start
		}
		if m := rt.methods.Get(bodies[i-1].start, func() *jit.Method { return r.precompiledMethod(p, bodies[i-1], end) }); addr < m.End {
			return m
		}
	}
	return nil
}

func (r *reader) listPrecompiled() (all []*precompiled) {
	for image := range r.images() {
		// The runtime marks with 1 or -1 an assembly for which it has looked in vain.
		if aot := image.Follow("aot_module", "MonoAotModule"); r.host.Memory.RegionAt(aot.Addr) != nil {
			all = append(all, &precompiled{image: image.Addr, module: aot.Addr, start: aot.Pointer("jit_code_start"), end: aot.Pointer("jit_code_end")})
		}
	}
	return all
}

func (r *reader) listBodies(p *precompiled) (bodies []body) {
	aot := r.At(p.module, "MonoAotModule")
	for i, table, count := uint64(0), aot.Pointer("methods"), aot.Uint("info.nmethods"); i < count && r.Proceed(); i++ {
		if start := r.Element(table, i); p.start <= start && start < p.end {
			bodies = append(bodies, body{start, i})
		}
	}
	slices.SortFunc(bodies, func(a, b body) int { return cmp.Compare(a.start, b.start) })
	return bodies
}

func (r *reader) precompiledMethod(p *precompiled, b body, end arch.Addr) *jit.Method {
	aot, m := r.At(p.module, "MonoAotModule"), &method{rt: r.Runtime, start: b.start, end: end}
	var name string
	for index, handle := range entries(aot.Follow("extra_methods", "GHashTable")) {
		if uint64(index) == b.index {
			name = m.identify(r, r.At(handle, "MonoMethod"))
		}
	}
	if file := r.assembly(p.image).file; name == "" && file != nil && b.index < uint64(file.Methods()) {
		m.image, m.token = p.image, ecma.MethodToken(uint32(b.index+1))
		name = file.MethodName(m.token)
	}
	if module := r.host.Modules.At(b.start); name == "" && module != nil {
		symbol, _ := module.SymbolAt(b.start)
		name = symbol.Name
	}
	details := r.Stream(aot.Pointer("blob") + arch.Addr(r.packedOffset(aot.Pointer("ex_info_offsets"), b.index)))
	unwindingAt, epilogue := m.readDetails(&details, r.arch())
	unwinding := r.Stream(aot.Pointer("unwind_info") + arch.Addr(unwindingAt))
	described := m.describe(name)
	if instructions := unwinding.Bytes(uint64(ecma.Compressed(&unwinding))); r.Err == nil && details.Err() == nil {
		r.addStates(described, instructions, uint64(epilogue))
	}
	return described
}

// packedOffset reads one number of a table that keeps them in groups, each as a start and differences.
func (r *reader) packedOffset(table arch.Addr, index uint64) (offset uint32) {
	c := r.Stream(table)
	_, groupSize, groups, width := c.U32(), max(c.Uint(4), 1), c.Uint(4), c.Uint(4)
	starts := c.Sub(groups * width)
	starts.SeekTo(index / groupSize * width)
	c.Skip(starts.Uint(int(width)))
	for i := uint64(0); i <= index%groupSize && c.More(); i++ {
		offset += ecma.Compressed(&c)
	}
	r.Fail(cmp.Or(starts.Err(), c.Err()))
	return offset
}

// catchesInRegister tells where Mono hands a catch clause its exception in a register, and so records no place for it.
var catchesInRegister = map[*arch.Arch]bool{arch.AMD64: true, arch.I386: true, arch.ARM64: false, arch.ARM: false, arch.S390X: false, arch.PPC64LE: false}

// readDetails takes the code's size and sequence points from the record that Mono would make a MonoJitInfo of.
func (m *method) readDetails(c *binread.Cursor, a *arch.Arch) (unwindingAt, epilogueSize uint32) {
	const generic, hasClauses, hasPoints, hasHoles, hasEpilogue = 1, 4, 8, 32, 128
	const catch, filter, finally = 0, 1, 2
	number := func() uint32 { return ecma.Compressed(c) }
	skip := func(numbers uint32) {
		for ; numbers > 0 && c.More(); numbers-- {
			number()
		}
	}
	flags, unwindingAt := number(), number()
	optional := func(flag uint32) uint32 {
		if flags&flag == 0 {
			return 0
		}
		return number()
	}
	holes := optional(hasHoles)
	if size := arch.Addr(optional(hasEpilogue)); size != 0 {
		m.end = min(m.end, m.start+size)
	}
	for clauses := optional(hasClauses); clauses > 0 && c.More(); clauses-- {
		kind := number()
		if kind != catch || !catchesInRegister[a] { // Where the exception is kept.
			number()
		}
		if size := number(); kind != filter && kind != finally {
			c.Skip(uint64(size))
		}
		skip(3)
	}
	skip(3 * holes)
	optional(hasEpilogue) // The frame's size.
	epilogueSize = optional(hasEpilogue)
	if flags&generic != 0 { // Where "this" is, and then which method.
		places := number()
		for i := uint32(0); i < places && c.More(); i++ {
			skip(3 - min(number(), 1) + min(i, 1))
		}
		if places == 0 {
			skip(3)
		}
		c.Skip(uint64(number()))
		number()
	}
	if flags&hasPoints != 0 {
		long := c.ULEB() != 0
		m.points = sequencePoints(c.Sub(c.ULEB()), long, m.start)
	}
	return unwindingAt, epilogueSize
}
