package live

import (
	"cmp"
	"math"
	"slices"

	"cairn/engine/arch"
	"cairn/engine/internal/base/mapfile"
	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/capture/target"
	"cairn/engine/internal/image/objfile"
)

const (
	redZone = 512
	// A stack is taken to the end of its mapping if that is within maxStack. Otherwise it lies in a heap, and gets heapStack.
	maxStack, heapStack = 16 << 20, 64 << 10
	// maxGlobals is the most of one mapping that is taken before any pointer is followed.
	maxGlobals, runtimeGlobals = 8 << 20, 1 << 20
	// Pointers are followed through so many levels, and looked for in at most maxScan bytes.
	maxDepth, maxScan = 8, 32 << 20
	// objectSize is how much is taken at a pointer, beside the rest of its page.
	objectSize = 1024
	// maxGoroutines bounds a count that is read from the process.
	maxGoroutines = 1 << 22
)

// copyAll takes every page in use.
func (c *copier) copyAll() {
	for i := range c.mappings {
		if m := &c.mappings[i]; m.Absence == memory.NotCaptured {
			c.want(m, m.Start, m.End)
		} else if m.hasHeader(c.files) {
			c.want(m, m.Start, m.Start+c.page)
		}
	}
	c.flush()
}

// copyReachable takes the stacks, the globals, the generated code and then what those point to, until the arena is full.
// goroutines is the address of a Go program's list of them, or 0.
func (c *copier) copyReachable(a *arch.Arch, threads []target.Thread, goroutines arch.Addr) {
	c.taken = map[arch.Addr]struct{}{}
	var globals []*mapping
	for i := range c.mappings {
		switch m := &c.mappings[i]; {
		case m.Path == "[vdso]":
			c.want(m, m.Start, m.End)
		case m.Absence == memory.NotCaptured && (m.Executable || c.holdsGlobals(i)):
			globals = append(globals, m)
		case m.hasHeader(c.files):
			c.want(m, m.Start, m.Start+c.page)
		}
	}
	for _, thread := range threads {
		c.wantThread(thread.Registers)
	}
	slices.SortStableFunc(globals, func(a, b *mapping) int { return cmp.Compare(a.cost(), b.cost()) })
	wantGlobals := func(limit uint64) {
		for _, m := range globals {
			c.want(m, m.Start, m.Start+arch.Addr(min(limit, m.size())))
		}
		c.flush()
	}
	if goroutines != 0 {
		wantGlobals(runtimeGlobals) // Without those, no goroutine can be listed.
		c.copyGoroutines(a, goroutines)
	}
	c.flush()
	c.stacksCut = c.short
	wantGlobals(maxGlobals)
	c.follow(a)
	wantGlobals(math.MaxUint64)
}

// holdsGlobals recognises a module's data, and the .bss that follows it.
func (c *copier) holdsGlobals(i int) bool {
	m := &c.mappings[i]
	if m.inode == 0 && i > 0 && c.mappings[i-1].End == m.Start && c.mappings[i-1].Writable {
		m = &c.mappings[i-1]
	}
	_, isCode := c.files[m.Path]
	return isCode
}

func (c *copier) wantThread(registers arch.Registers) {
	a := registers.Arch
	for _, register := range a.Registers {
		value, known := registers.Word(register.Number)
		addr := arch.Addr(value)
		if register.Number == a.SP { // After an overflow it lies just below the stack.
			addr = cmp.Or(c.nextMapped(addr), addr)
		}
		m := c.mappingAt(addr)
		switch {
		case !known || register.Float || m == nil:
		case register.Number != a.SP:
			c.want(m, addr-c.page, addr+c.page) // Thread-locals lie to either side of theirs.
		case m.End-addr <= maxStack || m.Path == "[stack]":
			c.want(m, addr-redZone, m.End)
		default:
			c.want(m, addr-redZone, addr+heapStack)
		}
	}
}

// nextMapped gives addr or the start of the next page, whichever can be copied, or 0.
func (c *copier) nextMapped(addr arch.Addr) arch.Addr {
	for _, at := range []arch.Addr{addr, addr&^(c.page-1) + c.page} {
		if c.mappingAt(at) != nil {
			return at
		}
	}
	return 0
}

func (c *copier) wantAt(addr arch.Addr, size arch.Addr) {
	for end := addr + size; addr < end; {
		m := c.mappingAt(addr)
		if m == nil {
			return
		}
		c.want(m, addr, end)
		addr = m.End
	}
}

// follow takes what the words copied so far point to, level by level.
func (c *copier) follow(a *arch.Arch) {
	scanned, left := 0, maxScan
	lowest, highest := c.mappings[0].Start, c.mappings[len(c.mappings)-1].End
	for depth := 0; depth < maxDepth && !c.done(); depth++ {
		var last arch.Addr
		for ; scanned < len(c.chunks) && left > 0; scanned++ {
			data := c.chunks[scanned].Data
			data = data[:min(len(data), left)]
			for left -= len(data); len(data) >= a.WordSize; data = data[a.WordSize:] {
				if addr := arch.Addr(a.Uint(data[:a.WordSize])); addr >= lowest && addr < highest && addr/objectSize != last {
					c.wantAt(addr, objectSize)
					last = addr / objectSize
				}
			}
		}
		c.flush()
	}
}

// copyGoroutines takes each goroutine's record and stack, which Go keeps in its heap and moves at will.
// In every release a g begins with the bounds of its stack, and has its saved SP in its eighth word.
func (c *copier) copyGoroutines(a *arch.Arch, allgs arch.Addr) {
	word := arch.Addr(a.WordSize)
	var copied *memory.Space
	flush := func() {
		c.flush()
		copied = memory.NewSpace(a, nil, slices.Clone(c.chunks))
	}
	field := func(record, index arch.Addr) arch.Addr {
		value, _ := copied.Pointer(record + index*word)
		return value
	}
	c.wantAt(allgs, 2*word)
	flush()
	list, count := field(allgs, 0), min(field(allgs, 1), maxGoroutines)
	for at := list; at < list+count*word; at += c.page { // Page by page, as untouched ones are not copied otherwise.
		c.wantAt(at, min(c.page, list+count*word-at))
	}
	flush()
	for i := range count {
		c.wantAt(field(list, i), objectSize)
	}
	flush()
	for i := range count {
		g := field(list, i)
		low, high, sp := field(g, 0), field(g, 1), field(g, 7)
		if sp > low && sp < high {
			low = sp
		}
		c.wantAt(low, high-low)
	}
	c.flush()
}

// findGoroutines gives the address of runtime.allgs in a Go program that has its symbols, or 0.
func findGoroutines(t task, entry arch.Addr) (addr arch.Addr) {
	_ = withExecutable(t, func(file *objfile.File) {
		if file.GoLineTable() != nil {
			for symbol := range file.Symbols().Named("runtime.allgs") {
				addr = (objfile.Bias(entry) - objfile.Bias(file.Entry)).ToProcess(symbol.Addr)
			}
		}
	})
	return addr
}

func withExecutable(t task, use func(*objfile.File)) error {
	mapped, err := mapfile.Open(t.path("exe"))
	if err != nil {
		return err
	}
	defer mapped.Close()
	return mapfile.Guard(func() error {
		file, err := objfile.Parse(mapped.Path, mapped.Data)
		if err == nil {
			defer file.Close()
			use(file)
		}
		return err
	})
}
