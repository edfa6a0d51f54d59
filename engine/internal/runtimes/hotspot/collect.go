package hotspot

import (
	"cairn/engine/arch"
	"cairn/engine/internal/capture/live"
	"cairn/engine/internal/image/objfile"
)

// Limits on what is taken for values, as the process stands still meanwhile. Frames, names and locks have none.
const (
	mostObjects   = 50_000
	mostBlocks    = 2048
	blockSize     = 16 << 10 // A picker takes memory in these.
	elementsTaken = 64
)

// bytesPerVirtual is how far past the budget each virtual thread may take a snapshot. So much is copied several times quicker
// than the thread's own parts are found, and Cairn needs about as much again to show it.
const bytesPerVirtual = 8 << 10

// Collect is for runtimes.Plugin. A frame leads to records all over the JVM's memory, and through references that no search
// for pointers would recognise, so those are taken by reading them.
func Collect(file *objfile.File, bias objfile.Bias) func(live.Picker) {
	if !file.Mentions(exportPrefix) {
		return nil
	}
	described := exportsOf(file, bias)
	return func(p live.Picker) {
		if v, err := newVM(p.Memory(), described); err == nil {
			c := collection{vm: v, picker: p, seen: map[arch.Addr]bool{}, blocks: map[arch.Addr]bool{}}
			c.takeThreads()
			if !c.takeVirtualThreads() {
				c.takeObjects()
			}
		}
	}
}

type collection struct {
	*vm
	picker  live.Picker
	pending []arch.Addr // What may be objects, the nearest to a frame first.
	seen    map[arch.Addr]bool
	blocks  map[arch.Addr]bool
}

func (c *collection) takeThreads() {
	r := c.reader()
	if archive := r.readArchive(); archive != nil { // It is small, and all of it is wanted sooner or later.
		c.picker.Take(archive.shared.start, archive.shared.end-archive.shared.start)
	}
	for _, thread := range c.picker.Threads() {
		sp, _ := thread.Registers.Word(c.memory.Arch.SP)
		pc, _ := thread.Registers.Word(c.memory.Arch.PC)
		t := c.javaThreads().onStack(arch.Addr(sp))
		if t == nil {
			continue
		}
		c.picker.Take(t.addr, r.sizeOf("JavaThread"))
		c.takeCode(arch.PC{Addr: arch.Addr(pc)})
		c.takeFrames(span{arch.Addr(sp) &^ (word - 1), t.stack.end})
		c.takeWait(&t.strand)
		if t.virtual != nil {
			c.takeVirtual(t.virtual)
		}
	}
	for _, monitor := range c.monitors().all {
		if c.ownerOf(monitor) != (owner{}) {
			c.title(c.objectOf(monitor))
		}
	}
}

// takeVirtualThreads reports whether there are so many that the whole process is taken instead.
func (c *collection) takeVirtualThreads() (whole bool) {
	r := c.reader()
	if !r.hasCarriers() {
		return false
	}
	r.oopMapPairs(r.blob(r.enterSpecial()))
	sets, count := r.threadSets(), uint64(0)
	for _, set := range sets {
		if set.is(keySet) {
			count += r.concurrentView(r.follow(set, "map")).Len
		}
	}
	if c.picker.TakeAll(count * bytesPerVirtual) {
		return true
	}
	for addr := range r.virtualThreads(sets) {
		if t, _ := c.readVirtual(addr); t != nil {
			c.takeVirtual(t)
		}
	}
	return false
}

func (c *collection) takeVirtual(t *virtualThread) {
	const metadata = 2 * word
	for _, chunk := range t.frozen {
		c.takeFrames(span{chunk.start - metadata, chunk.end})
	}
	c.takeWait(&t.strand)
}

func (c *collection) takeWait(s *strand) { c.endedThread(c.waitOf(s).holder.object) }

// takeFrames takes what each word of a stack may lead to. That needs no walk, and so no file of native code.
func (c *collection) takeFrames(stack span) {
	data, _ := c.memory.Bytes(stack.start, uint64(stack.end-stack.start))
	format := c.memory.Arch.Format
	for at := 0; at+word <= len(data); at += word {
		addr, bits := stack.start+arch.Addr(at), format.Uint(data[at:at+word])
		c.takeCode(arch.PC{Addr: arch.Addr(bits & c.memory.Arch.CodeMask), Return: true})
		c.reach(arch.Addr(bits))
		if c.heap.narrow {
			c.reach(c.heap.oops.expand(uint64(uint32(bits))))
			c.reach(c.heap.oops.expand(bits >> 32))
		}
		// An interpreted frame ends with a word that points to itself, or to the monitors just below.
		const near = 1 << 10
		fp := addr.Add((c.machine.padding - monitorsSlot) * word)
		if relative := int64(bits); addr-arch.Addr(bits) < near || -near < relative && relative <= monitorsSlot {
			if f, found := c.interpretedAt(fp); found {
				c.takeMethod(f.method)
			}
		}
	}
}

// takeCode takes the blob at an address, which may have to be followed instruction by instruction, and its records.
func (c *collection) takeCode(pc arch.PC) {
	s := c.siteAt(pc)
	if s.blob == nil || c.seen[pc.Addr] {
		return
	}
	c.seen[pc.Addr] = true
	r, b := c.reader(), s.blob
	c.siteAt(arch.PC{Addr: pc.Addr + 1, Return: true})
	if !c.seen[b.addr] {
		c.seen[b.addr] = true
		c.picker.Take(b.addr, r.At(b.addr, "CodeBlob").Pointer("_size"))
		r.savedRegisters(b, pc.Addr)
		if b.compiled != nil {
			c.takeMethod(b.compiled.method)
			c.picker.Take(b.compiled.pcs.start, b.compiled.pcs.end-b.compiled.pcs.start)
		}
	}
	for _, scope := range s.scopes {
		c.takeMethod(scope.method)
	}
}

func (c *collection) takeMethod(m *method) {
	if !c.seen[m.addr] {
		c.seen[m.addr] = true
		r := c.reader()
		r.tablesOf(m)
		r.Bytes(m.code, uint64(m.codeSize))
		r.mayHaveRunCompiled(m)
		c.reach(r.statics(m.class))
	}
}

func (c *collection) reach(addr arch.Addr) {
	if c.heap.has(addr) && addr%word == 0 && len(c.pending) < mostObjects && !c.seen[addr] {
		c.seen[addr] = true
		c.pending = append(c.pending, addr)
	}
}

// takeObjects reads objects and their classes, outward from the frames.
func (c *collection) takeObjects() {
	for i := 0; i < len(c.pending) && len(c.blocks) < mostBlocks; i++ {
		r := c.reader()
		o := r.object(c.pending[i])
		c.blocks[c.pending[i]/blockSize] = true
		if o.class == nil {
			continue
		}
		if o.class.isArray() {
			e := r.elementsOf(o)
			for i := range min(e.length, elementsTaken) {
				c.follow(e.at(i))
			}
			c.picker.Take(e.first, arch.Addr(min(e.length, 1<<10))) // The text of a line.
			continue
		}
		for _, f := range r.fieldsOf(o.class).instance {
			c.follow(c.valueOf(o, f))
		}
		if o.is("java.lang.Class") {
			c.takeStatics(o)
		}
	}
}

func (c *collection) takeStatics(mirror object) {
	r := c.reader()
	if klass := r.Pointer(mirror.addr + c.heap.mirrored); klass != 0 {
		if own := r.class(klass); r.Err == nil {
			for _, f := range r.fieldsOf(own).statics {
				c.follow(c.valueOf(mirror, f))
			}
		}
	}
}

func (c *collection) follow(v value) {
	if v.isReference() {
		c.reach(arch.Addr(v.bits))
	}
}
