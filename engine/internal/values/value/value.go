// Package value is a typed object of the target, wherever it lies: in memory, in registers, or in pieces.
// A value that cannot be had carries its error, and so does everything reached through it.
package value

import (
	"errors"
	"fmt"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/base/number"
	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/expr"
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
}

// Frame is the frame in which a value is seen.
type Frame interface {
	expr.Scope
	// Variable locates a variable, a parameter or a static member.
	Variable(dwarf.Entry) Value
}

// Context is where values live.
type Context struct {
	Memory  *memory.Space
	Program Program
	Frame   Frame
}

// Value is a typed object, or the reason why there is none.
type Value struct {
	*Context
	Type *dwarf.Type
	Err  error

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
	return c.Held(t, bits.Bytes(int(min(t.Size(), 16)), c.Memory.Arch.Format), variable.Computed)
}

// Held is an object whose bytes are at hand.
func (c *Context) Held(t *dwarf.Type, data []byte, origin variable.Origin) Value {
	return Value{Context: c, Type: t, pieces: []piece{{bits: 8 * uint64(len(data)), data: data, origin: origin}}}
}

// Address tells where the value lies, if in memory.
func (v Value) Address() (arch.Addr, bool) {
	return v.addr, v.Err == nil && v.pieces == nil && v.bits == 0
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
	return v
}

// Bits reads a scalar. A signed one is not extended beyond its type's size.
func (v Value) Bits() (number.Bits, error) {
	format, size := v.Memory.Arch.Format, min(v.Type.Size(), 16)
	if v.bits == 0 {
		data, err := v.Bytes(size)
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
	return number.FromInt(number.FromInt(field).Int(int(v.bits), v.Type.Plain().Signed)).Keep(8 * int(size)), nil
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
		return v.Frame.Variable(dwarf.Resolve(target.Target)).Part(uint64(target.Offset), pointer.Elem())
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

// Complete gives the value with its type whole: defined where it was only declared, and with the lengths of variable arrays.
func (v Value) Complete() Value {
	t, err := v.Whole(v.Type)
	if err == nil {
		v.Type = t
	} else if v.Err == nil {
		v.Err = err
	}
	return v
}

// Whole gives a type as Complete does.
func (c *Context) Whole(t *dwarf.Type) (*dwarf.Type, error) { return c.whole(t, dwarf.MaxNesting) }

func (c *Context) whole(t *dwarf.Type, depth int) (*dwarf.Type, error) {
	switch plain := t.Plain(); {
	case plain.Incomplete && c.stringSize(plain) > 0:
		return plain.Opaque(c.stringSize(plain)), nil
	case plain.Incomplete:
		return c.Program.Definition(plain)
	case plain.Kind != dwarf.Array || plain.Size() > 0:
		return t, nil
	case depth == 0:
		return nil, errors.New("its type contains itself")
	default:
		count, err := c.count(plain)
		if err != nil {
			return nil, fmt.Errorf("the length of the array is not known: %w", err)
		}
		elem, err := c.whole(plain.Elem(), depth-1)
		return dwarf.ArrayOf(elem, count), err
	}
}

// stringSize gives the size of a std::string, or 0 for another type. clang leaves its definition to the
// library's own debug information, but its layout is part of the library's ABI.
func (c *Context) stringSize(t *dwarf.Type) uint64 {
	switch word := uint64(c.Memory.Arch.WordSize); {
	case strings.HasPrefix(t.QualifiedName(), "std::__cxx11::basic_string<") && strings.HasPrefix(t.Entry.Name(), "basic_string<"):
		return 2*word + 16
	case strings.HasPrefix(t.QualifiedName(), "std::__1::basic_string<") && strings.HasPrefix(t.Entry.Name(), "basic_string<"):
		return 3 * word
	}
	return 0
}

func (c *Context) count(array *dwarf.Type) (uint64, error) {
	count, fixed := array.Count()
	if fixed {
		return count, nil
	}
	bound, add := array.Bound()
	if bound.IsBlock() {
		result, err := expr.Evaluate(bound.Program(), c.Memory.Arch, c.Frame)
		return result.Low + add, err
	}
	count, err := c.Frame.Variable(bound.Entry()).Uint()
	return count + add, err
}
