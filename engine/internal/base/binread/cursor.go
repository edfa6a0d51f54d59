// Package binread is the one cursor through which Cairn reads binary formats.
// A read past the end yields zero and sets a sticky error, so a parser checks once, when it is done.
package binread

import (
	"bytes"
	"encoding/binary"
	"errors"
)

// ErrShort reports a read beyond the end of the data.
var ErrShort = errors.New("the data ends too soon")

// Format is the byte order and word size of a target.
type Format struct {
	BigEndian bool
	WordSize  int
}

// Order gives the byte order as encoding/binary knows it.
func (f Format) Order() interface {
	binary.ByteOrder
	binary.AppendByteOrder
} {
	if f.BigEndian {
		return binary.BigEndian
	}
	return binary.LittleEndian
}

// Uint decodes all of b as an unsigned integer. Beyond eight bytes it keeps the low 64 bits.
func (f Format) Uint(b []byte) (value uint64) {
	switch {
	case f.BigEndian:
		for _, digit := range b {
			value = value<<8 | uint64(digit)
		}
	case len(b) >= 8:
		value = binary.LittleEndian.Uint64(b)
	case len(b) == 4:
		value = uint64(binary.LittleEndian.Uint32(b))
	default:
		for i, digit := range b {
			value |= uint64(digit) << (8 * i)
		}
	}
	return value
}

// Int decodes all of b as a two's complement integer.
func (f Format) Int(b []byte) int64 { return SignExtend(f.Uint(b), 8*len(b)) }

// Encode gives the low size bytes of value, padded with zeros beyond eight.
func (f Format) Encode(value uint64, size int) []byte {
	b := make([]byte, size)
	for i := range min(size, 8) {
		if f.BigEndian {
			b[size-1-i] = byte(value >> (8 * i))
		} else {
			b[i] = byte(value >> (8 * i))
		}
	}
	return b
}

// SignExtend reads the low bits of value as a two's complement integer.
func SignExtend(value uint64, bits int) int64 {
	shift := uint(max(64-bits, 0))
	return int64(value<<shift) >> shift
}

// Cursor reads forward through bytes without copying them.
type Cursor struct {
	Format
	data []byte
	pos  int
	err  error
}

// New starts a cursor at the first byte of data.
func New(data []byte, format Format) Cursor { return Cursor{Format: format, data: data} }

// Err is the first error met.
func (c *Cursor) Err() error { return c.err }

// Fail records err unless there is an error already, and ends the data so that loops stop.
func (c *Cursor) Fail(err error) {
	if c.err == nil {
		c.err = err
	}
	c.pos = len(c.data)
}

// Pos is the offset of the next byte.
func (c *Cursor) Pos() uint64 { return uint64(c.pos) }

// Left counts the bytes not yet read.
func (c *Cursor) Left() int { return len(c.data) - c.pos }

// More reports whether a byte is left. It is false after an error.
func (c *Cursor) More() bool { return c.pos < len(c.data) }

// Rest gives the bytes not yet read, and stays where it is.
func (c *Cursor) Rest() []byte { return c.data[c.pos:] }

// SeekTo moves to an offset from the start.
func (c *Cursor) SeekTo(offset uint64) {
	if c.err != nil || offset > uint64(len(c.data)) {
		c.Fail(ErrShort)
		return
	}
	c.pos = int(offset)
}

// Skip moves n bytes on.
func (c *Cursor) Skip(n uint64) { c.Bytes(n) }

// Align moves on to a multiple of n, or to the end where the last padding was left out.
func (c *Cursor) Align(n int) {
	if n > 1 {
		c.pos = min((c.pos+n-1)/n*n, len(c.data))
	}
}

// Bytes takes the next n bytes.
func (c *Cursor) Bytes(n uint64) []byte {
	if n > uint64(len(c.data)-c.pos) {
		c.Fail(ErrShort)
		return nil
	}
	start := c.pos
	c.pos += int(n)
	return c.data[start:c.pos:c.pos]
}

// Sub takes the next n bytes as a cursor of their own, which inherits any error.
func (c *Cursor) Sub(n uint64) Cursor {
	data := c.Bytes(n)
	return Cursor{Format: c.Format, data: data, err: c.err}
}

// U8 takes one byte.
func (c *Cursor) U8() uint8 {
	if c.pos >= len(c.data) {
		c.Fail(ErrShort)
		return 0
	}
	c.pos++
	return c.data[c.pos-1]
}

// U16 takes a 16-bit integer.
func (c *Cursor) U16() uint16 { return uint16(c.Uint(2)) }

// U32 takes a 32-bit integer.
func (c *Cursor) U32() uint32 { return uint32(c.Uint(4)) }

// U64 takes a 64-bit integer.
func (c *Cursor) U64() uint64 { return c.Uint(8) }

// Word takes an integer as wide as the target's pointers.
func (c *Cursor) Word() uint64 { return c.Uint(c.WordSize) }

// Uint takes an unsigned integer of size bytes.
func (c *Cursor) Uint(size int) uint64 { return c.Format.Uint(c.Bytes(uint64(size))) }

// Int takes a signed integer of size bytes.
func (c *Cursor) Int(size int) int64 { return c.Format.Int(c.Bytes(uint64(size))) }

// ULEB takes an unsigned LEB128 number. Bits beyond 64 are dropped, as linkers pad these numbers.
func (c *Cursor) ULEB() uint64 {
	if c.pos < len(c.data) && c.data[c.pos] < 0x80 {
		c.pos++
		return uint64(c.data[c.pos-1])
	}
	value, _ := c.leb()
	return value
}

// SLEB takes a signed LEB128 number.
func (c *Cursor) SLEB() int64 { return SignExtend(c.leb()) }

func (c *Cursor) leb() (value uint64, bits int) {
	for i, digit := range c.data[c.pos:] {
		value |= uint64(digit&0x7f) << bits
		bits += 7
		if digit < 0x80 {
			c.pos += i + 1
			return value, bits
		}
	}
	c.Fail(ErrShort)
	return 0, 0
}

// CBytes takes a string that ends in NUL, and gives it in place without the NUL.
func (c *Cursor) CBytes() []byte {
	end := bytes.IndexByte(c.Rest(), 0)
	if end < 0 {
		c.Fail(ErrShort)
		return nil
	}
	return c.Bytes(uint64(end + 1))[:end]
}

// CString takes a copy of a string that ends in NUL.
func (c *Cursor) CString() string { return string(c.CBytes()) }

// PaddedString takes a field of size bytes whose text ends at the first NUL, if it has one.
func (c *Cursor) PaddedString(size uint64) string {
	text, _, _ := bytes.Cut(c.Bytes(size), []byte{0})
	return string(text)
}

// Counted takes bytes that follow their length, an integer of lengthSize bytes.
func (c *Cursor) Counted(lengthSize int) []byte { return c.Bytes(c.Uint(lengthSize)) }

// CountedULEB takes bytes that follow their length, a LEB128 number.
func (c *Cursor) CountedULEB() []byte { return c.Bytes(c.ULEB()) }

// InitialLength takes the length that opens a DWARF or CFI entry, and gives the size of the entry's offsets.
func (c *Cursor) InitialLength() (length uint64, offsetSize int) {
	length = uint64(c.U32())
	if length == 0xffffffff {
		return c.U64(), 8
	}
	return length, 4
}

// Record fills the named fields of a fixed-size struct, such as elf.Header64, in order.
func (c *Cursor) Record(record any) {
	n, err := binary.Decode(c.Rest(), c.Order(), record)
	if err != nil {
		c.Fail(ErrShort)
		return
	}
	c.pos += n
}

// Pairs reads a table of words in pairs, a key and its value, which ends at the key 0: an auxiliary vector or a dynamic section.
func Pairs[K ~int | ~uint64](data []byte, format Format) map[K]uint64 {
	pairs, c := map[K]uint64{}, New(data, format)
	for key, value := c.Word(), c.Word(); key != 0 && c.Err() == nil; key, value = c.Word(), c.Word() {
		pairs[K(key)] = value
	}
	return pairs
}
