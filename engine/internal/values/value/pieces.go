package value

import (
	"errors"
	"slices"

	"cairn/engine/arch"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/expr"
	"cairn/engine/internal/values/variable"
)

// piece is a run of an object's bits. They are in data, else in memory at addr, unless there is an error.
type piece struct {
	start, bits uint64
	skip        uint64 // So many bits of the source come first.
	data        []byte
	addr        arch.Addr
	register    arch.Reg
	pointer     *expr.Piece
	err         error
	origin      variable.Origin
}

// Located is the object that a location description describes.
func (c *Context) Located(t *dwarf.Type, location []expr.Piece) Value {
	if only := location[0]; len(location) == 1 && only.Bits == 0 {
		switch only.Kind {
		case expr.InMemory:
			return c.At(only.Addr, t)
		case expr.Absent:
			return c.Missing(t, only.Err)
		}
		whole, err := c.Whole(t)
		if err != nil {
			return c.Missing(t, err)
		}
		location[0].Bits = 8 * whole.Size()
	}
	v := Value{Context: c, Type: t, pieces: make([]piece, len(location))}
	start, lost := uint64(0), 0
	for i := range location {
		v.pieces[i] = c.piece(&location[i], t)
		v.pieces[i].start, start = start, start+location[i].Bits
		if err := v.pieces[i].err; err != nil && !errors.Is(err, ErrImplicit) {
			lost++
		}
	}
	if lost == len(location) {
		return c.Missing(t, v.pieces[0].err)
	}
	return v
}

func (c *Context) piece(from *expr.Piece, whole *dwarf.Type) piece {
	a := c.Memory.Arch
	p := piece{bits: from.Bits, skip: from.BitOffset, addr: from.Addr, err: from.Err, origin: variable.Computed}
	size := int(min((from.BitOffset+from.Bits+7)/8, 1024))
	switch from.Kind {
	case expr.InMemory:
		p.origin = variable.Memory
	case expr.Literal:
		p.data, p.origin = append([]byte{}, from.Data...), variable.Constant
	case expr.PointerTo:
		p.pointer, p.err = new(*from), ErrImplicit
	case expr.InRegister:
		operand := expr.Type{Size: size}
		if uint64(size) == whole.Size() {
			operand = whole.Operand()
		}
		p.data, p.err = c.Frame.RegisterBytes(from.Register)
		if p.err == nil {
			p.data, p.err = expr.FromRegister(a, from.Register, p.data, operand)
		}
		p.origin, p.register = variable.Register, from.Register
	case expr.Computed:
		p.data = from.Value.Bytes(min(size, max(from.Value.Type.Size, 8)), a.Format)
		switch {
		case from.Recovered:
			p.origin = variable.CodeAnalysis
		case from.FromEntry:
			p.origin = variable.EntryValue
		case from.Constant:
			p.origin = variable.Constant
		}
	}
	if a.BigEndian && (from.Kind == expr.InRegister || from.Kind == expr.Computed) && p.bits+p.skip <= 8*uint64(len(p.data)) {
		p.skip = 8*uint64(len(p.data)) - p.bits - p.skip // There the offset counts from the low end.
	}
	return p
}

// Constant is the object that a DW_AT_const_value describes.
func (c *Context) Constant(t *dwarf.Type, constant dwarf.Attr) Value {
	if !constant.IsConstant() {
		return c.Held(t, append(append([]byte{}, constant.Bytes()...), 0), variable.Constant)
	}
	return c.Held(t, constant.Bits().Bytes(int(min(t.Size(), 16)), c.Format(t)), variable.Constant)
}

// pieceAt gives the piece in which the value begins.
func (v Value) pieceAt() piece {
	for _, p := range v.pieces {
		if start := 8*uint64(v.addr) + uint64(v.bitOffset); start >= p.start && start < p.start+p.bits {
			return p
		}
	}
	return piece{origin: variable.Computed}
}

// IsPartial reports whether some of the value's pieces are optimised out.
func (v Value) IsPartial() bool {
	return slices.ContainsFunc(v.pieces, func(p piece) bool { return errors.Is(p.err, expr.ErrOptimisedOut) })
}

// Origin tells where the value, or its first piece, was found.
func (v Value) Origin() variable.Origin {
	if v.pieces == nil {
		return variable.Memory
	}
	return v.pieceAt().origin
}

// read gives a run of the value's bits, beginning at the first bit of the result.
func (v Value) read(offset, bits uint64) ([]byte, error) {
	switch {
	case v.Err != nil:
		return nil, v.Err
	case v.pieces == nil && offset == 0 && bits%8 == 0:
		return v.Memory.Bytes(v.addr, bits/8)
	case v.pieces == nil:
		return v.gather([]piece{{bits: offset + bits, addr: v.addr}}, offset, bits)
	}
	return v.gather(v.pieces, 8*uint64(v.addr)+offset, bits)
}

func (v Value) gather(pieces []piece, start, bits uint64) (out []byte, err error) {
	done := uint64(0)
	for _, p := range pieces {
		if at := start + done; done < bits && at >= p.start && at < p.start+p.bits {
			n, from := min(bits-done, p.start+p.bits-at), p.skip+at-p.start
			source := p.data[min(from/8, uint64(len(p.data))):]
			switch {
			case p.pointer != nil && (done > 0 || at != p.start):
				return nil, expr.ErrOptimisedOut
			case p.err != nil:
				return nil, p.err
			case p.data == nil:
				source, err = v.Memory.Bytes(p.addr+arch.Addr(from/8), (from%8+n+7)/8)
				if err != nil {
					return nil, err
				}
			case from%8+n > 8*uint64(len(source)):
				return nil, expr.ErrOptimisedOut
			}
			out, done = appendBits(out, done, source, from%8, n, v.Memory.Arch.BigEndian), done+n
		}
	}
	if done < bits {
		return nil, expr.ErrOptimisedOut
	}
	return out, nil
}

// appendBits adds n bits of source, from bit from on, to out, which holds so many bits already.
func appendBits(out []byte, held uint64, source []byte, from, n uint64, bigEndian bool) []byte {
	if held%8 == 0 && from == 0 && n%8 == 0 {
		return append(out, source[:n/8]...)
	}
	mask := func(bit uint64) byte {
		if bigEndian {
			return 0x80 >> (bit % 8)
		}
		return 1 << (bit % 8)
	}
	for i := range n {
		if (held+i)%8 == 0 {
			out = append(out, 0)
		}
		if source[(from+i)/8]&mask(from+i) != 0 {
			out[len(out)-1] |= mask(held + i)
		}
	}
	return out
}
