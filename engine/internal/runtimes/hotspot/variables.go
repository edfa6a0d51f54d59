package hotspot

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"cairn/engine/arch"
	"cairn/engine/internal/debug/expr"
	"cairn/engine/internal/stack"
	"cairn/engine/internal/values/variable"
	"cairn/engine/unwind"
)

// declaration is a variable that is in scope at some place in a method.
type declaration struct {
	name, descriptor string
	slot             int
	parameter        bool
	spent            bool // Nothing will read it again.
	reused           bool // Its slot has been given to a variable of another type.
}

// valueSlot is where the value lies: one of two slots has it in the second.
func (d declaration) valueSlot() int {
	if isWide(slotKind(d.descriptor)) {
		return d.slot + 1
	}
	return d.slot
}

func (v *vm) declarationsAt(m *method, bci int) []declaration {
	return m.declarations.Get(bci, func() []declaration { return v.reader().declare(m, bci) })
}

// declare takes names from the class file where it has them. Else the variables go by position, and the bytecode tells their types.
func (r *reader) declare(m *method, bci int) (all []declaration) {
	const mostWork = 1 << 24
	t, slot := r.tablesOf(m), 0
	add := func(name, descriptor string) {
		all = append(all, declaration{name: name, descriptor: descriptor, slot: slot, parameter: true})
		slot = all[len(all)-1].valueSlot() + 1
	}
	if !m.static {
		add("this", "L"+m.class.internal+";")
	}
	types := m.parameterTypes()
	for i, descriptor := range types {
		name := "arg" + strconv.Itoa(i)
		if len(t.parameterNames) == len(types) {
			name = cmp.Or(t.parameterNames[i], name)
		}
		add(name, descriptor)
	}
	for _, l := range t.locals {
		if i := slices.IndexFunc(all, func(d declaration) bool { return d.parameter && d.slot == l.slot }); i >= 0 && l.start == 0 {
			all[i].name = l.name
		} else if l.start <= bci && bci < l.end {
			all = append(all, declaration{name: l.name, descriptor: l.descriptor, slot: l.slot})
		}
	}
	var f flow
	if m.codeSize*m.slots <= mostWork {
		f = newFlow(r.Bytes(m.code, uint64(m.codeSize)), t.handlers)
	}
	if f.starts(bci) {
		for ; slot < m.slots && t.locals == nil; slot++ {
			if descriptor := f.typeAt(bci, slot); descriptor != "" {
				all = append(all, declaration{name: "local" + strconv.Itoa(slot), descriptor: descriptor, slot: slot})
			}
		}
		for i, d := range all {
			kind := slotKind(d.descriptor)
			all[i].spent, all[i].reused = !f.mayLoad(bci, d.slot), d.parameter && f.kindAt(bci, d.slot, kind) != kind
		}
	}
	slices.SortStableFunc(all, func(a, b declaration) int { return cmp.Compare(a.slot, b.slot) })
	return all
}

// typeAt gives the descriptor of what a local's slot holds before an instruction, or "".
func (f flow) typeAt(bci, slot int) string {
	switch kind := f.kindAt(bci, slot, 0); {
	case kind == 0, kind == upperHalf, f[bci].stores && (f[bci].slot == slot || isWide(f[bci].kind) && f[bci].slot == slot-1):
		return ""
	case kind == 'L':
		return objectDescriptor
	case isWide(kind) && f.kindAt(bci, slot+1, 0) != upperHalf:
		return ""
	default:
		return string(kind)
	}
}

// activation is one call of a method, wherever its variables are kept.
type activation interface {
	read(declaration) value
	// locked lists the objects whose monitors it has entered or is entering.
	locked() []value
}

// frameScope is a stack.Scope.
type frameScope struct {
	runtime *Runtime
	method  *method
	bci     int
	open    func(stack.Frame) activation
}

func (s frameScope) Parameters(f stack.Frame) []variable.Variable { return s.read(f, true) }

// Locals adds the objects whose monitors the frame holds.
func (s frameScope) Locals(f stack.Frame) []variable.Variable {
	shown, v := s.read(f, false), s.runtime.vm()
	if holder := s.runtime.strandOf(f.Stack.Thread); holder != nil {
		for _, o := range s.open(f).locked() {
			if v.holds(holder, arch.Addr(o.bits)) {
				shown = append(shown, v.show("(locked)", o, f.Style))
			}
		}
	}
	return shown
}

func (s frameScope) read(f stack.Frame, parameters bool) (shown []variable.Variable) {
	var call activation
	v := s.runtime.vm()
	for _, d := range v.declarationsAt(s.method, s.bci) {
		if d.parameter != parameters {
			continue
		}
		if call == nil {
			call = s.open(f)
		}
		found := value{err: errReused}
		if !d.reused {
			found = call.read(d)
		}
		found.descriptor = d.descriptor
		shown = append(shown, v.show(d.name, found, f.Style))
	}
	return shown
}

// Globals is for stack.Global. They are the static fields of the method's class.
func (s frameScope) Globals(f stack.Frame) (shown []variable.Variable) {
	r := s.runtime.vm().reader()
	statics := r.fieldsOf(s.method.class).statics
	mirror := r.object(r.statics(s.method.class))
	for _, field := range statics {
		found := value{descriptor: field.descriptor, err: r.Err}
		if r.Err == nil {
			found = r.load(mirror.addr+field.offset, field.descriptor)
		}
		shown = append(shown, r.show(field.name, found, f.Style))
	}
	return shown
}

var (
	errReused     = fmt.Errorf("%w: its slot now holds another variable", expr.ErrOptimisedOut)
	errUnrecorded = fmt.Errorf("%w: compiled code records its variables only at calls and safepoints", expr.ErrOptimisedOut)
	errNative     = fmt.Errorf("%w: it has been passed on to native code", expr.ErrOptimisedOut)
	errRebuilding = errors.New("the frame is being deoptimised")
)

// nowhere is a call whose variables are not known.
type nowhere struct{ why error }

func (n nowhere) read(declaration) value { return value{err: n.why} }
func (nowhere) locked() []value          { return nil }

// inSlot reads a reference that a frame keeps. Only in the heap does the collector compress those.
func (v *vm) inSlot(addr arch.Addr, narrow bool) value {
	found := v.load(addr, "J")
	found.descriptor, found.bits = objectDescriptor, v.heap.inFrame(found.bits, narrow)
	return found
}

// inFrame gives the address for a word that holds a reference.
func (h *heap) inFrame(bits uint64, narrow bool) uint64 {
	if narrow {
		return uint64(h.oops.expand(uint64(uint32(bits))))
	}
	if h.narrow && arch.Addr(bits) == h.oops.base { // Compiled code expands null like any other.
		return 0
	}
	return bits
}

// inInterpreter is a call that the interpreter is running.
type inInterpreter struct {
	*vm
	interpreted
	narrow bool
}

func (c inInterpreter) read(d declaration) value {
	r, addr := c.reader(), c.locals-arch.Addr(d.valueSlot())*word
	found := value{at: addr, origin: variable.Memory}
	if slotKind(d.descriptor) == 'L' {
		found = c.inSlot(addr, c.narrow)
	} else {
		found.bits = r.Uint(addr, max(c.heap.sizeOf(d.descriptor[0]), 4))
		found.err = r.Err
	}
	// A frame that has come back from compiled code has zeros for what that had dropped, and nothing marks such a frame.
	if found.bits == 0 && d.spent && r.mayHaveRunCompiled(c.method) {
		return value{err: expr.ErrOptimisedOut}
	}
	return found
}

// mayHaveRunCompiled goes by the profile, without which only a JVM that never profiles compiles or inlines a method.
func (r *reader) mayHaveRunCompiled(m *method) bool {
	const firstProfiled = 3
	own := r.At(m.addr, "Method")
	return own.Flag("_method_data") || own.Flag("_code") || r.flag("TieredStopAtLevel") < firstProfiled
}

func (c inInterpreter) locked() (objects []value) {
	for _, slot := range c.reader().monitorSlots(c.interpreted) {
		if o := c.inSlot(slot, c.narrow); o.bits != 0 {
			objects = append(objects, o)
		}
	}
	return objects
}

// inCompiled is a call, perhaps an inlined one, in a compiled frame that stands at a described place.
type inCompiled struct {
	notes
	scope
	cursor unwind.Cursor
	saved  map[uint32]arch.Addr // The registers that the stub which it called has put away.
	narrow bool
	locals []noted
}

func (v *vm) compiledCall(c, callee *unwind.Cursor, own scope, narrow bool) *inCompiled {
	r := v.reader()
	call := &inCompiled{notes: r.notesOf(v.siteAt(c.PC())), scope: own, cursor: *c, narrow: narrow}
	call.locals = call.list(own.locals)
	if callee != nil {
		if b := v.siteAt(callee.PC()).blob; b != nil && b.compiled == nil && callee.SP().Add(b.frameSize) == c.SP() {
			call.saved = r.savedRegisters(b, callee.PC().Addr)
			for register := range call.saved {
				call.saved[register] += callee.SP()
			}
		}
	}
	return call
}

func (c *inCompiled) read(d declaration) value {
	switch {
	case c.Err != nil:
		return value{err: c.Err}
	case d.valueSlot() >= len(c.locals):
		return value{err: expr.ErrOptimisedOut}
	}
	return c.fetch(c.locals[d.valueSlot()], d.descriptor)
}

func (c *inCompiled) locked() (objects []value) {
	for _, n := range c.notes.locked(c.monitors) {
		if o := c.fetch(n, objectDescriptor); o.bits != 0 {
			objects = append(objects, o)
		}
	}
	return objects
}

// fetch gets a value where the compiler says it is, if that suits its type.
func (c *inCompiled) fetch(n noted, descriptor string) value {
	found, kind := value{origin: variable.Constant, bits: n.bits}, slotKind(descriptor)
	suits := false
	switch n.tag {
	case notedLocation:
		found, suits = c.locate(n.location, kind)
	case notedInt:
		suits = kind == 'I' || kind == 'F'
	case notedLong, notedDouble:
		suits = isWide(kind)
	case notedObject:
		suits = kind == 'L'
	case notedDissolved, notedBox, notedAgain, notedMerge:
		found, suits = c.gather(n.dissolved), kind == 'L'
	}
	if !suits {
		found = value{err: expr.ErrOptimisedOut}
	}
	found.descriptor = descriptor
	return found
}

func (c *inCompiled) locate(l location, kind byte) (found value, suits bool) {
	const slotSize = 4
	addr, inMemory := c.cursor.SP()+arch.Addr(l.number())*slotSize, true
	if l.inRegister() {
		addr, inMemory = c.saved[l.number()]
	}
	holds := l.holds()
	narrow := holds == holdsNarrow || c.narrow
	switch {
	case holds == holdsNothing:
		return found, false
	case !inMemory:
		found = c.inRegister(l.number())
		if kind == 'L' {
			found.bits = c.heap.inFrame(found.bits, narrow)
		}
	case kind == 'L':
		found = c.inSlot(addr, narrow)
	default:
		found = c.load(addr, "J")
	}
	switch holds {
	case holdsOop, holdsNarrow:
		return found, kind == 'L'
	case holdsLong, holdsDouble:
		return found, isWide(kind)
	case holdsFloat:
		found.bits = uint64(math.Float32bits(float32(math.Float64frombits(found.bits))))
		return found, kind == 'F'
	}
	return found, (holds == holdsWord || holds == holdsIntWide) && (kind == 'I' || kind == 'F')
}

// inRegister reads a register that no stub has put away. Across a call, compiled code keeps none but FP.
func (c *inCompiled) inRegister(number uint32) value {
	a := c.memory.Arch
	register := a.FromEncoding(int(number / 2))
	if int(number/2) >= c.machine.general || c.cursor.PC().Return && register != a.FP {
		return value{err: errors.New("it was in a register that is not known in this frame")}
	}
	cursor := c.cursor // Any goroutine may open a dissolved object.
	bits, err := cursor.Register(register)
	return value{bits: bits, origin: variable.Register, err: err}
}

// gather puts together an object that the compiler has dissolved, when it is opened.
func (c *inCompiled) gather(d *dissolved) value {
	if d.mirror == 0 { // A selector says which of several it is, or with -1 that it was allocated after all.
		const selector, allocated = 0, 1
		if len(d.fields) <= allocated {
			return value{err: expr.ErrOptimisedOut}
		}
		chosen := c.fetch(d.fields[selector], "I")
		i := chosen.int() + allocated + 1
		if chosen.err != nil || i < allocated || i >= int64(len(d.fields)) || d.fields[i].dissolved != nil && d.fields[i].dissolved.mirror == 0 {
			return value{err: expr.ErrOptimisedOut}
		}
		return c.fetch(d.fields[i], objectDescriptor)
	}
	return value{origin: variable.Computed, dissolved: func(r *reader) object {
		o := object{class: r.class(r.Pointer(r.object(d.mirror).addr + r.heap.mirrored)), parts: map[arch.Addr]value{}}
		rest := d.fields
		take := func(key arch.Addr, descriptor string) {
			size := declaration{descriptor: descriptor}.valueSlot() + 1
			r.require(size <= len(rest) && (size == 2 || !rest[0].isWide())) // Unsafe can span two ints.
			if r.Err == nil {
				o.parts[key], rest = c.fetch(rest[size-1], descriptor), rest[size:]
			}
		}
		for i := arch.Addr(0); r.Err == nil && o.class.isArray() && len(rest) > 0; i++ {
			take(i, o.class.internal[1:])
		}
		for _, f := range r.dissolvedFields(o.class) {
			take(f.offset, f.descriptor)
		}
		r.require(len(rest) == 0)
		return o
	}}
}

// dissolvedFields lists a class's fields in the order in which the compiler notes them.
func (r *reader) dissolvedFields(c *class) []field {
	fields := slices.Clone(r.fieldsOf(c).written)
	if r.release < 25 {
		slices.SortFunc(fields, func(a, b field) int { return cmp.Compare(a.offset, b.offset) })
	}
	return fields
}
