// Package value is a typed object of the target, wherever it lies: in memory, in registers, or in pieces.
// A value that cannot be had carries its error, and so does everything reached through it.
package value

import (
	"errors"
	"fmt"

	"cairn/engine/arch"
	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/base/number"
	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/expr"
	"cairn/engine/internal/values/render"
	"cairn/engine/internal/values/variable"
)

// Program is what values ask of the program as a whole.
type Program interface {
	// SymbolAt gives the mangled name of the symbol around addr, and how far into it addr lies.
	SymbolAt(addr arch.Addr) (name string, offset uint64, found bool)
	// Demangle gives the name that a symbol has in the source.
	Demangle(symbol string) string
	// Definition finds a type that is only declared where it is used.
	Definition(declared *dwarf.Type) (*dwarf.Type, error)
	// TypeWithTable finds the C++ class or Rust type whose virtual table is at addr, or nil.
	TypeWithTable(addr arch.Addr, near *dwarf.Type) *dwarf.Type
	// ClassOfMethod finds the class whose method begins at addr, or nil.
	ClassOfMethod(addr arch.Addr) *dwarf.Type
	// HasLibrary reports whether the process has a module whose name begins so.
	HasLibrary(prefix string) bool
	// ThreadID gives the ID of the thread that a pthread_t stands for, or 0.
	ThreadID(handle arch.Addr) int
}

// Frame is the frame in which a value is seen.
type Frame interface {
	expr.Scope
	// Variable locates a variable, a parameter or a static member.
	Variable(dwarf.Entry) Value
	// Expression gives the expression that holds in the frame, of a list of them or a lone one.
	Expression(dwarf.Attr) (expr.Program, error)
	// ResolveNear finds the global or the type that a name stands for within a class.
	ResolveNear(class *dwarf.Type, name string, onlyType bool) (v Value, t *dwarf.Type, found bool)
}

// Foreign is a runtime whose objects native code points to.
type Foreign interface {
	// Object shows what lies at addr in the runtime's own language, if the pointee's type is the runtime's and an object is there.
	Object(addr arch.Addr, pointee *dwarf.Type, style variable.Style) (variable.Variable, bool)
}

// Heap is what is known of the blocks that pointers lead into.
type Heap interface {
	// IsFreed reports whether an address is known to be in a freed block.
	IsFreed(arch.Addr) bool
	// Walked reports whether a large heap has been walked, so that more is known than at first.
	Walked() bool
}

// Visualizer shows types as the rules in files say.
type Visualizer interface {
	// Visualize gives a value's view, if a rule fits it.
	Visualize(v Value) (render.View[Value], bool)
	// Covers reports whether any rule fits a value's type.
	Covers(v Value) bool
	// Previews reports whether a value is worth showing beside a pointer to it. It costs little where it is not.
	Previews(v Value) bool
	// Method works out a function that such a rule defines.
	Method(v Value, name string, arguments []Value) (Value, bool)
}

// Context is where values live.
type Context struct {
	Memory  *memory.Space
	Program Program
	Frame   Frame
	Foreign []Foreign
	Heap    Heap // It may be nil.

	Visualizer Visualizer // It may be nil.
}

// Value is a typed object, or the reason why there is none.
type Value struct {
	*Context
	Type *dwarf.Type
	Err  error

	// As, if not nil, gives the view in place of the type's own. The value's parts do not inherit it.
	As func(Value) render.View[Value]

	pieces          []piece   // Nil where it lies in memory.
	addr            arch.Addr // Its address, or its offset in the pieces.
	bitOffset, bits uint8     // Of a bitfield.
}

// The errors that callers tell apart.
var (
	ErrNoMember = errors.New("no such member")
	ErrImplicit = errors.New("the pointer was optimised away")
	ErrNull     = errors.New("the pointer is null")
)

// At is the object of a type at an address.
func (c *Context) At(addr arch.Addr, t *dwarf.Type) Value {
	return Value{Context: c, Type: t, addr: addr}
}

// Missing is an object that cannot be had.
func (c *Context) Missing(t *dwarf.Type, err error) Value {
	return Value{Context: c, Type: t, Err: err}
}

// Computed is a scalar that lies nowhere.
func (c *Context) Computed(t *dwarf.Type, bits number.Bits) Value {
	return c.Held(t, bits.Bytes(int(min(t.Size(), 16)), c.Format(t)), variable.Computed)
}

// Format is how the bytes of a type's numbers are ordered.
func (c *Context) Format(t *dwarf.Type) binread.Format {
	format := c.Memory.Arch.Format
	format.BigEndian = format.BigEndian != t.Plain().Swapped
	return format
}

// Held is an object whose bytes are at hand.
func (c *Context) Held(t *dwarf.Type, data []byte, origin variable.Origin) Value {
	return Value{Context: c, Type: t, pieces: []piece{{bits: 8 * uint64(len(data)), data: data, origin: origin}}}
}

// Address tells where the value lies, if in memory.
func (v Value) Address() (arch.Addr, bool) {
	return v.addr, v.Err == nil && v.pieces == nil && v.bits == 0
}

// AddressOf is a pointer to the value.
func (v Value) AddressOf() Value {
	addr, inMemory := v.Address()
	pointer := v.Computed(dwarf.PointerTo(v.Type, v.Memory.Arch.WordSize), number.Bits{Low: uint64(addr)})
	pointer.Err = v.Err
	if v.Err == nil && !inMemory {
		pointer.Err = errors.New("it is not in memory, so it has no address")
	}
	return pointer
}

// Register tells which register holds the value, if one holds all of it.
func (v Value) Register() (arch.Reg, bool) {
	if len(v.pieces) != 1 || v.Err != nil {
		return 0, false
	}
	return v.pieces[0].register, v.pieces[0].origin == variable.Register
}

// Part is the object of a type at an offset within v.
func (v Value) Part(offset uint64, t *dwarf.Type) Value {
	v.Type, v.addr, v.bitOffset, v.bits = t, v.addr+arch.Addr(offset), 0, 0
	v.As = nil
	return v
}

// OffsetOf tells how far into v one of its parts begins.
func (v Value) OffsetOf(part Value) uint64 { return uint64(part.addr - v.addr) }

// Bits reads a scalar. A signed one is not extended beyond its type's size.
func (v Value) Bits() (number.Bits, error) {
	t, format, size := v.Type.Plain(), v.Format(v.Type), min(v.Type.Size(), 16)
	if t.Err != nil && v.Err == nil {
		return number.Bits{}, t.Err
	}
	if v.bits == 0 {
		data, err := v.Bytes(size)
		if t.Bits > 0 {
			return extend(number.Read(data, format), int(t.Bits), t), err
		}
		return number.Read(data, format), err
	}
	data, err := v.read(uint64(v.bitOffset), uint64(v.bits))
	if err != nil {
		return number.Bits{}, err
	}
	field := number.Read(data, format).Int(8*len(data), false)
	if format.BigEndian {
		field.Rsh(field, uint(8*len(data)-int(v.bits)))
	}
	return extend(number.FromInt(field), int(v.bits), t), nil
}

// extend fills a type's bytes with a number of fewer bits.
func extend(n number.Bits, width int, t *dwarf.Type) number.Bits {
	return number.FromInt(n.Int(width, t.Signed)).Keep(8 * int(min(t.Size(), 16)))
}

// Width is a bitfield's width, or zero.
func (v Value) Width() int { return int(v.bits) }

// Int reads a whole number, with its sign.
func (v Value) Int() (int64, error) {
	n, err := v.Uint()
	if size := v.Type.Size(); v.Type.Plain().Signed && size > 0 && size < 8 {
		return binread.SignExtend(n, 8*int(size)), err
	}
	return int64(n), err
}

// SameScalar reports whether two scalars can both be read, and are equal.
func (v Value) SameScalar(other Value) bool {
	a, err := v.Bits()
	b, otherErr := other.Bits()
	return err == nil && otherErr == nil && a == b && v.Type.Size() <= 16
}

// Uint reads a whole number or a pointer, without its sign.
func (v Value) Uint() (uint64, error) {
	bits, err := v.Bits()
	return bits.Low, err
}

// Bytes reads the value's first bytes.
func (v Value) Bytes(n uint64) ([]byte, error) { return v.read(0, 8*n) }

// Deref follows a pointer or a reference.
func (v Value) Deref() Value {
	pointer := v.Type.Plain()
	if v.Err == nil && pointer.Kind != dwarf.Pointer && pointer.Kind != dwarf.Reference {
		return v.Missing(dwarf.VoidType, fmt.Errorf("%s is not a pointer", v.Type.Name()))
	}
	addr, err := v.Uint()
	switch {
	case errors.Is(err, ErrImplicit):
		target := v.pieceAt().pointer
		return v.variable(dwarf.Resolve(target.Target)).Part(uint64(target.Offset), pointer.Elem())
	case err != nil:
		return v.Missing(pointer.Elem(), err)
	case addr == 0:
		return v.Missing(pointer.Elem(), ErrNull)
	}
	return v.At(arch.Addr(addr), pointer.Elem())
}

// Referent follows a C++ reference, and leaves any other value as it is.
func (v Value) Referent() Value {
	if v.Type.Plain().Kind == dwarf.Reference {
		return v.Deref()
	}
	return v
}
