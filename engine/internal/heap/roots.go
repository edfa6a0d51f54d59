package heap

import (
	"cmp"
	"debug/elf"
	"runtime"
	"slices"
	"sort"
	"strings"

	"golang.org/x/sync/errgroup"

	"cairn/engine/arch"
	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/capture/target"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/names"
	"cairn/engine/internal/debug/plumbing"
	"cairn/engine/internal/debug/program"
	"cairn/engine/internal/image/glibc"
	"cairn/engine/internal/stack"
)

// Place is where a pointer is kept. Those that say most come first.
type Place uint8

// The places.
const (
	InGlobal Place = iota
	InFrame
	InBlock
	InRegister
	OnStack // In no variable that is known, so it may be left over.
	InOtherMemory
)

// root is a pointer into the heap from outside it.
type root struct {
	edge
	at       arch.Addr // Zero where it is not in memory.
	value    arch.Addr
	place    Place
	variable *variable     // Nil where none is known.
	thread   *stack.Thread // Nil for a global, and for other memory.
}

// variable is a global, a thread-local, one of a frame's, or a register.
type variable struct {
	glibc.Span
	name   string
	t      *dwarf.Type // Nil where it is not known.
	thread *stack.Thread
	frame  int            // It is -1 for one that is not a frame's.
	object program.Object // Of a global.
}

// threadStack is the memory that a thread has for its stack. What lies below its frames is left over from earlier calls.
type threadStack struct {
	glibc.Span
	thread *stack.Thread
	frames arch.Addr
}

func (r *Reader) stacks() (stacks []threadStack) {
	const redZone = 512 // More than any processor's.
	initial := r.Memory.RegionAt(arch.Addr(r.Process.Auxv[target.AuxExecutable]))
	for _, t := range r.Threads {
		t.Visit()
		sp, _ := t.Registers.Word(r.Arch.SP)
		s := threadStack{thread: t}
		if own, found := r.Program.Libc().Stack(r.Program.Libc().Descriptor(t.Registers)); found {
			s.Span = glibc.Span{Start: own.Start, End: own.End}
		} else if initial != nil && (t.ID == r.Process.PID || r.Memory.RegionAt(arch.Addr(sp)) == initial) {
			s.Span = glibc.Span{Start: initial.Start, End: initial.End}
		} else {
			continue
		}
		s.frames = s.Start
		if s.Holds(arch.Addr(sp) - redZone) {
			s.frames = (arch.Addr(sp) - redZone) &^ 15
		}
		stacks = append(stacks, s)
	}
	slices.SortFunc(stacks, func(a, b threadStack) int { return cmp.Compare(a.Start, b.Start) })
	return stacks
}

// rootSpans lists all memory outside the heap in which the program can keep a pointer.
func (c *Census) rootSpans() []glibc.Span {
	var spans, others []glibc.Span
	for i := range c.reader.Memory.Regions {
		if r := &c.reader.Memory.Regions[i]; r.Writable || r.Dumped > 0 && (r.FlagsUnknown || r.Readable && isAnonymous(r) && !r.Executable) {
			spans = append(spans, glibc.Span{Start: r.Start, End: r.End})
		}
	}
	for _, s := range c.stacks {
		others = append(others, glibc.Span{Start: s.Start, End: s.frames})
	}
	if len(c.malloc.Arenas) > 0 { // Its links lead to headers, which lie in the blocks before.
		others = append(others, c.malloc.Arenas[0].Span)
	}
	return without(without(spans, sorted(c.segments, c.mappings)), sorted(others))
}

// findRoots lists the pointers from outside the heap. It gives an error if some memory that may hold one is missing.
func (c *Census) findRoots() (missing error) {
	s, spans := c.newScanner(), c.rootSpans()
	variables := c.variablesOfThreads()
	globals := map[arch.Addr]*variable{}
	for _, span := range spans {
		for start := span.Start; start < span.End && c.ctx.Err() == nil; {
			end := start + min(stride, span.End-start)
			s.found = s.found[:0]
			s.scan(start, end)
			for _, e := range s.found {
				c.roots = append(c.roots, c.rootAt(start+arch.Addr(e.index())*s.size, e, variables, globals))
			}
			s.shed(start, end)
			start, _ = s.next(end, span.End)
		}
	}
	for _, span := range slices.Concat(spans, c.mappings) {
		if addr, lacks := s.firstMissing(span); lacks && missing == nil && c.mayHoldPointers(addr) {
			missing = whyMissing(c.reader.Memory, addr)
		}
	}
	for _, t := range c.reader.Threads {
		c.addRegisters(t)
	}
	slices.SortStableFunc(c.roots, func(a, b root) int { return cmp.Compare(a.place, b.place) })
	return missing
}

// mayHoldPointers judges memory that is missing. The kernel leaves out of a core the pages of files that were never written to.
func (c *Census) mayHoldPointers(addr arch.Addr) bool {
	region := c.reader.Memory.RegionAt(addr)
	if region == nil {
		return false
	}
	return uint64(addr-region.Start) < region.Dumped || region.Absence == memory.NotCaptured || region.Absence == memory.Unread
}

func (c *Census) rootAt(at arch.Addr, e edge, variables []*variable, globals map[arch.Addr]*variable) root {
	r := root{edge: e, at: at, value: c.reader.Arch.Untagged(c.reader.Memory.Field(at, 0)), place: InOtherMemory}
	if i := sort.Search(len(variables), func(i int) bool { return variables[i].Start > at }) - 1; i >= 0 && variables[i].Holds(at) {
		r.place, r.variable, r.thread = InFrame, variables[i], variables[i].thread
		if r.variable.frame < 0 {
			r.place = InGlobal
		}
	} else if m := c.reader.Modules.At(at); m != nil {
		r.place = InGlobal
		if symbol, found := m.SymbolAt(at); found {
			start := m.Bias.ToProcess(symbol.Addr)
			if globals[start] == nil {
				globals[start] = newGlobal(start, program.Object{Module: m, Symbol: symbol}, nil)
			}
			r.variable = globals[start]
		}
	} else if i := sort.Search(len(c.stacks), func(i int) bool { return c.stacks[i].Start > at }) - 1; i >= 0 && c.stacks[i].Holds(at) {
		r.place, r.thread = OnStack, c.stacks[i].thread
	}
	return r
}

func newGlobal(start arch.Addr, o program.Object, t *stack.Thread) *variable {
	name, _, _ := strings.Cut(names.Demangle(o.Symbol.Name), ".") // gcc numbers the statics of functions.
	return &variable{Span: glibc.Span{Start: start, End: start + arch.Addr(o.Symbol.Size)}, name: name, thread: t, frame: -1, object: o}
}

// typeGlobals finds the types of those globals that point into the heap. Each may be in another unit, so they are read side by side.
func (c *Census) typeGlobals() {
	var readers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0))
	seen := map[*variable]bool{nil: true}
	for _, r := range c.roots {
		if v := r.variable; !seen[v] && v.object.Module != nil && c.ctx.Err() == nil {
			seen[v] = true
			readers.Go(func() error { return c.reader.Read(func() { v.t = c.typeOfGlobal(v) }) })
		}
	}
	_ = readers.Wait() // A file that has changed fails the census as a whole.
}

// typeOfGlobal never looks in the C library and its kin. It gives nil where it finds none.
func (c *Census) typeOfGlobal(v *variable) *dwarf.Type {
	switch o := v.object; {
	case plumbing.IsLibrary(o.Module):
	case c.maySearch(o.Module):
		if e := c.reader.Program.Described(c.ctx, o).Entry; e.Valid() {
			return e.Type()
		}
	case len(c.reader.Threads) > 0 && c.reader.Threads[0].Len() > 0: // The unit that crashed declares those that it uses.
		crashed := c.reader.Threads[0].Stack()
		if _, global, found := crashed.Frame(crashed.Focus(0)).Global(v.Start); found {
			return global.Type
		}
	}
	return nil
}

// addValue adds a pointer that is not in memory, if it leads into the heap.
func (c *Census) addValue(value arch.Addr, place Place, v *variable) {
	value = c.reader.Arch.Untagged(value)
	if b, found := c.around(value); found {
		e := edge{to: b.id}
		if value == b.Start {
			e.slot = 1
		}
		c.roots = append(c.roots, root{edge: e, value: value, place: place, variable: v, thread: v.thread})
	}
}

func (c *Census) addRegisters(t *stack.Thread) {
	a := c.reader.Arch
	for _, register := range a.Registers {
		for data := t.Registers.Bytes(register.Number); len(data) >= a.WordSize; data = data[a.WordSize:] {
			if value := arch.Addr(a.Uint(data[:a.WordSize])); c.bounds.Holds(a.Untagged(value)) {
				c.addValue(value, InRegister, &variable{name: register.Name, thread: t})
			}
		}
	}
}

// variablesOfThreads lists by address the variables that threads have in memory, and adds those that are not to the roots.
func (c *Census) variablesOfThreads() (variables []*variable) {
	const sketched = 16
	threads, locals := c.reader.Threads, c.threadLocals()
	if c.sketch {
		threads = threads[:min(len(threads), sketched)]
	}
	c.reader.Prepare(c.ctx, threads)
	for _, t := range threads {
		if c.ctx.Err() != nil {
			break
		}
		variables = append(variables, c.variablesOfFrames(t)...)
		for _, o := range locals {
			if at, err := c.reader.Program.Address(o, t.Registers); err == nil {
				variables = append(variables, newGlobal(at, o, t))
			}
		}
	}
	slices.SortStableFunc(variables, func(a, b *variable) int { return cmp.Compare(a.Start, b.Start) })
	return variables
}

func (c *Census) threadLocals() (found []program.Object) {
	if main := c.reader.Modules.Main(); main != nil && main.Binary() != nil && main.Binary().Segment(elf.PT_TLS) != nil {
		for _, table := range main.SymbolTables() {
			for symbol := range table.All(elf.STT_TLS) {
				found = append(found, program.Object{Module: main, Symbol: symbol})
			}
		}
	}
	return found
}

func (c *Census) variablesOfFrames(t *stack.Thread) (variables []*variable) {
	const eachEnd = 256 // The frames between are those of a runaway recursion.
	type identity struct {
		name string
		word arch.Addr
	}
	seen := map[identity]bool{}
	for i := t.Len() - 1; i >= 0; i-- { // Outermost first, as an inlined frame also yields the variables of those around it.
		if i == t.Len()-eachEnd {
			i = min(i, eachEnd)
		}
		if place := t.Stack().Place(i); place.Library || place.Language != "" {
			continue
		}
		for name, object := range t.Frame(i).Objects() {
			if object.Err != nil || object.Type == nil {
				continue
			}
			v := &variable{name: name, t: object.Type, thread: t, frame: i}
			if at, inMemory := object.Address(); inMemory && !seen[identity{name, at}] && c.reader.Modules.At(at) == nil {
				v.Span = glibc.Span{Start: at, End: at + arch.Addr(object.Type.Size())}
				seen[identity{name, at}], variables = true, append(variables, v)
			} else if value, err := object.Uint(); !inMemory && err == nil && !seen[identity{name, arch.Addr(value)}] {
				seen[identity{name, arch.Addr(value)}] = true
				if c.pointerIn(object.Type, 0, nil).pointee != nil {
					c.addValue(arch.Addr(value), InFrame, v)
				}
			}
		}
	}
	return variables
}
