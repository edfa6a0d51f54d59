package diagnose

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/code/instruction"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/stack"
	"cairn/engine/internal/values/value"
)

// maxTraced is how many instructions are followed back to find where a register's value came from.
const maxTraced = 32

// named is an object, and how the source would refer to it.
type named struct {
	name string
	value.Value
}

// term is a register's value that went into an address.
type term struct {
	reg       arch.Reg
	value     uint64
	scaled    bool   // It is an index, and value has been multiplied.
	name      string // Of the variable or member that it is, or "".
	isPointer bool   // That is declared as one.
}

// traceTo gives the instructions that led straight to a frame's.
func (c *Case) traceTo(frame stack.Frame) trace {
	code, _ := frame.Instructions()
	end := slices.IndexFunc(code, func(in instruction.Instruction) bool { return in.Addr == frame.PC.Addr })
	return trace{Case: c, frame: frame, code: straightBefore(code, end), budget: new(maxTraced)}
}

// terms takes apart a sum that was made just before an instruction and came to total, and the sums that went into it.
// It gives nil unless the parts add up, as what was read from memory may have changed since.
func (t trace) terms(sum instruction.Access, before int, total uint64) (terms []term) {
	mask := uint64(1)<<(8*t.Memory.Arch.WordSize) - 1
	held := func(reg arch.Reg) (uint64, error) {
		if reg == instruction.None {
			return 0, nil
		}
		return t.held(reg, before)
	}
	base, baseErr := held(sum.Base)
	index, indexErr := held(sum.Index)
	index *= sum.Scale
	switch rest := total - uint64(sum.Offset); {
	case baseErr != nil && indexErr != nil:
		return nil
	case baseErr != nil:
		base = rest - index
	case indexErr != nil:
		index = rest - base
	case (base+index-rest)&mask != 0:
		return nil
	}
	if sum.Base != instruction.None {
		terms = t.termsIn(sum.Base, before, base&mask)
	}
	if sum.Index != instruction.None && sum.Scale == 1 {
		return append(terms, t.termsIn(sum.Index, before, index&mask)...)
	} else if sum.Index != instruction.None {
		return append(terms, term{reg: sum.Index, value: index & mask, scaled: true})
	}
	return terms
}

// termsIn gives what was added up to make a register's value, or else that value itself.
func (t trace) termsIn(reg arch.Reg, before int, held uint64) []term {
	whole := t.termOf(reg, before, held)
	if at := t.writer(reg, before); at >= 0 && t.code[at].Sum != nil && !whole.isPointer && *t.budget > 0 {
		*t.budget--
		if parts := t.terms(*t.code[at].Sum, at, held); parts != nil {
			return parts
		}
	}
	return []term{whole}
}

// termOf says which variable or member a register held just before an instruction.
// It goes by the debug information and the instructions before, and checks the answer against the value.
func (t trace) termOf(reg arch.Reg, before int, held uint64) term {
	found := term{reg: reg, value: held}
	for _, source := range []func(arch.Reg, int) (named, bool){t.source, t.distantSource} {
		object, named := source(reg, before)
		if !named {
			continue
		}
		if now, err := object.Uint(); err == nil && now == held {
			found.name, found.isPointer = object.name, isPointer(object.Type.Plain())
			break
		}
	}
	return found
}

// straightBefore gives the instructions that must have run, in order, just before the one at end.
func straightBefore(code []instruction.Instruction, end int) []instruction.Instruction {
	targets := map[arch.Addr]bool{}
	for _, in := range code {
		targets[in.Target] = true
	}
	start := max(end, 0)
	for start > 0 && end-start < maxTraced && !targets[code[start].Addr] {
		if kind := code[start-1].Kind; kind < instruction.Plain || kind > instruction.Branch {
			break
		}
		start--
	}
	return code[start:max(end, 0)]
}

type trace struct {
	*Case
	frame  stack.Frame
	code   []instruction.Instruction
	budget *int // Of sums to take apart, as each may use the one before twice.
}

// writer finds the last instruction before an index that sets a register, or -1.
func (t trace) writer(reg arch.Reg, before int) int {
	for before--; before >= 0 && t.code[before].Result != reg; before-- {
	}
	return before
}

// source finds the object whose value a register held just before an instruction.
func (t trace) source(reg arch.Reg, before int) (named, bool) {
	unchanged := t.writer(reg, len(t.code)) < before
	for name, v := range t.frame.Objects() {
		if in, inRegister := v.Register(); inRegister && in == reg && unchanged {
			return named{name, v}, true
		}
	}
	at := t.writer(reg, before)
	if at < 0 {
		return named{}, false
	}
	switch in := t.code[at]; in.Kind {
	case instruction.Copy:
		return t.source(in.Source, at)
	case instruction.Load:
		return t.loaded(at)
	}
	return named{}, false
}

// distantSource is source across branches and calls, where the function's code can be analysed.
func (t trace) distantSource(reg arch.Reg, before int) (named, bool) {
	addr := t.frame.PC.Addr
	if before < len(t.code) {
		addr = t.code[before].Addr
	}
	return t.objectOf(t.frame.OriginOf(reg, addr))
}

func (t trace) objectOf(origin *stack.Origin) (named, bool) {
	switch {
	case origin == nil:
		return named{}, false
	case origin.Name != "":
		return named{origin.Name, origin.Variable}, true
	}
	var holders []named
	if holder, found := t.objectOf(origin.Base); found {
		holders = append(holders, holder)
	}
	return objectAt(t.frame, origin.From, holders, isPointer)
}

func isPointer(t *dwarf.Type) bool { return t.Kind == dwarf.Pointer || t.Kind == dwarf.Reference }

// held works out what a register held just before an instruction.
func (t trace) held(reg arch.Reg, before int) (uint64, error) {
	at := t.writer(reg, before)
	if t.writer(reg, len(t.code)) == at {
		return t.frame.Register(reg)
	}
	for i := at + 1; t.writer(reg, i) == at; i++ {
		if in := t.code[i]; in.Kind == instruction.Copy && in.Source == reg && t.writer(in.Result, len(t.code)) == i {
			return t.frame.Register(in.Result) // A copy has lasted.
		}
	}
	if at >= 0 {
		switch in := t.code[at]; {
		case in.Kind == instruction.Constant:
			return in.Value, nil
		case in.Kind == instruction.Copy:
			return t.held(in.Source, at)
		case in.Kind == instruction.Load && in.Accesses[0].Index == instruction.None:
			if addr, known := t.address(at); known {
				return t.Memory.Uint(addr, t.Memory.Arch.WordSize)
			}
		}
	}
	return 0, errors.New("it is overwritten")
}

// address works out where the instruction at an index read.
func (t trace) address(at int) (arch.Addr, bool) {
	return t.code[at].Accesses[0].Address(func(reg arch.Reg) (uint64, error) { return t.held(reg, at) }, t.Memory.Arch.WordSize)
}

// loaded finds the pointer that the instruction at an index read.
func (t trace) loaded(at int) (named, bool) {
	addr, known := t.address(at)
	if !known {
		return named{}, false
	}
	var holders []named
	if base := t.code[at].Accesses[0].Base; base != instruction.None {
		if holder, found := t.source(base, at); found {
			holders = append(holders, holder)
		}
	}
	return objectAt(t.frame, addr, holders, isPointer)
}

// objectAt names the wanted object at addr: within what one of holders points to, a frame's variable or its pointee, or a global.
func objectAt(frame stack.Frame, addr arch.Addr, holders []named, wanted func(*dwarf.Type) bool) (named, bool) {
	var variables []named
	if name, v, found := frame.Global(addr); found { // Its name is the same in every thread.
		variables = append(variables, named{name, v})
	}
	for name, v := range frame.Objects() {
		variables = append(variables, named{name, v.Referent()})
	}
	for _, candidate := range slices.Concat(pointees(holders), variables, pointees(variables)) {
		if object, found := partAt(candidate, addr, wanted); found {
			return object, true
		}
	}
	return named{}, false
}

func pointees(pointers []named) (targets []named) {
	for _, p := range pointers {
		switch t := p.Type.Plain(); {
		case t.Kind == dwarf.Reference, t.Kind == dwarf.Pointer && t.Language() == dwarf.Rust: // Their members are named as the variable's own.
			targets = append(targets, named{p.name, p.Deref()})
		case t.Kind == dwarf.Pointer:
			targets = append(targets, named{"*" + p.name, p.Deref()})
		case t.Kind == dwarf.Struct && strings.HasPrefix(t.QualifiedName(), "alloc::sync::Arc<"):
			targets = append(targets, named{p.name, p.Member("ptr", "pointer").Deref().Member("data")})
		}
	}
	return targets
}

func (n named) covers(addr arch.Addr) bool {
	start, inMemory := n.Address()
	return inMemory && addr >= start && uint64(addr-start) < n.Type.Size()
}

// partAt goes down through members and elements to the wanted one at addr. A library's private members are left out of its name.
func partAt(object named, addr arch.Addr, wanted func(*dwarf.Type) bool) (named, bool) {
	for depth := 0; depth < dwarf.MaxNesting && object.covers(addr); depth++ {
		t := object.Type.Plain()
		start, _ := object.Address()
		outer, pointed := strings.CutPrefix(object.name, "*")
		switch {
		case start == addr && wanted(t):
			return object, true
		case t.Kind == dwarf.Array && !pointed && t.Elem().Size() > 0:
			i := uint64(addr-start) / t.Elem().Size()
			object = named{fmt.Sprintf("%s[%d]", object.name, i), object.Index(i)}
			continue
		}
		i := slices.IndexFunc(t.Members(), func(m dwarf.Member) bool { return !m.Static && named{Value: object.Field(&m)}.covers(addr) })
		if i < 0 {
			break
		}
		m := &t.Members()[i]
		object.Value = object.Field(m)
		switch {
		case m.Name == "" || strings.HasPrefix(t.QualifiedName(), "std::"):
		case pointed && !strings.HasPrefix(outer, "*"):
			object.name = outer + "->" + m.Name
		case pointed:
			object.name = "(" + outer + ")->" + m.Name
		default:
			object.name += "." + m.Name
		}
	}
	return named{}, false
}
