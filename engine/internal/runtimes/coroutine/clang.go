package coroutine

import (
	stddwarf "debug/dwarf"
	"errors"
	"slices"

	"cairn/engine/arch"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/expr"
	"cairn/engine/internal/image/objfile"
)

// describeClang reads the variables of the resume function. The members of clang's frame mostly have made-up names and types,
// so a variable's offset comes from its location, held against that of __coro_frame at the same instruction.
func (f *function) describeClang(l *layout) {
	var whole dwarf.Entry
	eachVariable(l.code.Entry, dwarf.Entry{}, 0, func(e, block dwarf.Entry) {
		switch name, parameter := e.Name(), e.Tag() == stddwarf.TagFormalParameter; {
		case name == "__coro_frame":
			whole = e
		case name == "__promise":
			f.setPromise(l, e.Type())
		case name == "this" || name != "" && !e.Artificial():
			l.slots = append(l.slots, slot{Entry: e, name: name, t: e.Type(), parameter: parameter, block: block})
		}
	})
	if !whole.Valid() {
		l.slots = nil
		return
	}
	l.frameType, l.size = whole.Type(), whole.Type().Size()
	members := whole.Type().Plain().Members()
	if i := slices.IndexFunc(members, func(m dwarf.Member) bool { return m.Name == "__coro_index" }); i >= 0 {
		l.index = members[i]
	}
	for i := range l.slots {
		if s := &l.slots[i]; s.Valid() {
			s.offset = f.offsetOf(l, s.Entry, whole)
		}
	}
	// A parameter's copy in the frame is a second variable of its name.
	l.slots = slices.DeleteFunc(l.slots, func(s slot) bool {
		return s.Valid() && !s.parameter && slices.ContainsFunc(l.slots, func(p slot) bool { return p.parameter && p.name == s.name && !s.block.Valid() })
	})
}

// offsetOf gives where in the frame a variable lies, or 0 unless all of its locations in the frame agree.
func (f *function) offsetOf(l *layout, variable, whole dwarf.Entry) (offset uint64) {
	agree := true
	variable.Location().Locations(func(location dwarf.Location) {
		at := max(location.Low, l.code.Start)
		addr, inPieces := f.symbolicAddress(l, location.Program, at)
		var bases []uint64
		if base, holds := whole.Location().LocationAt(at); holds {
			start, _ := f.symbolicAddress(l, base.Program, at)
			bases = []uint64{start, symbolFor(start)} // clang 14 locates the pointer instead.
		}
		for _, base := range append(bases, passedSymbol) {
			found, size := addr-base, variable.Type().Size()
			isHome := func(m dwarf.Member) bool { return m.Offset == found && m.Type.Size() == size }
			if addr != 0 && found >= l.promiseEnd && found < l.size && size <= l.size-found &&
				(!inPieces || slices.ContainsFunc(whole.Type().Plain().Members(), isHome)) {
				agree, offset = agree && (offset == 0 || offset == found), found
			}
		}
	})
	if !agree {
		return 0
	}
	return offset
}

// symbolicAddress evaluates a location with a number of its own for each register and each word of memory. It is 0 for no address.
// Of an object in pieces it gives the first one's, as the optimiser describes only those parts that the code uses.
func (f *function) symbolicAddress(l *layout, location expr.Program, at objfile.Addr) (addr uint64, inPieces bool) {
	base, _ := l.code.FrameBase().LocationAt(at)
	pieces := expr.Locate(nil, location, f.Arch, symbolic{f.Arch, base.Program})
	if len(pieces) == 0 || pieces[0].Kind != expr.InMemory {
		return 0, false
	}
	return uint64(pieces[0].Addr), pieces[0].Bits != 0
}

// symbolFor gives a number that lies far from those for any other key, and fits any word.
func symbolFor(key uint64) uint64 { return (key*0x9e3779b97f4a7c15>>44 | 1) << 11 }

// passedSymbol stands for the resume function's argument, which is the frame.
const passedSymbol = 1 << 31

var errNotSymbolic = errors.New("it does not depend on the frame alone")

// symbolic is a machine whose values are only told apart.
type symbolic struct {
	arch *arch.Arch
	base expr.Program
}

func (s symbolic) ReadMemory(addr arch.Addr, into []byte) error {
	copy(into, s.arch.Encode(symbolFor(uint64(addr)), len(into)))
	return nil
}

func (s symbolic) RegisterBytes(reg arch.Reg) ([]byte, error) {
	number, _ := s.Register(reg)
	return s.arch.Encode(number, s.arch.WordSize), nil
}

func (symbolic) Register(reg arch.Reg) (uint64, error)    { return symbolFor(uint64(reg) + 1), nil }
func (symbolic) CFA() (arch.Addr, error)                  { return arch.Addr(symbolFor(1 << 20)), nil }
func (s symbolic) FrameBase() (expr.Program, error)       { return s.base, nil }
func (symbolic) Bias() objfile.Bias                       { return 0 }
func (symbolic) ThreadLocal(uint64) (arch.Addr, error)    { return 0, errNotSymbolic }
func (symbolic) Procedure(expr.Ref) (expr.Program, error) { return expr.Program{}, errNotSymbolic }
func (symbolic) ValueOf(expr.Ref) (uint64, error)         { return 0, errNotSymbolic }
func (symbolic) Passed(expr.Argument) (v expr.Value, _ error) {
	v.Low = passedSymbol
	return v, nil
}
