package cfi

import (
	"fmt"

	"cairn/engine/arch"
	"cairn/engine/internal/base/binread"
)

// encoding is a DW_EH_PE byte: a format in the low four bits, and what the value is relative to above.
type encoding uint8

const (
	absolute encoding = 0x00
	uleb     encoding = 0x01
	udata2   encoding = 0x02
	udata4   encoding = 0x03
	udata8   encoding = 0x04
	signed   encoding = 0x08
	sleb              = signed | uleb

	pcRelative       encoding = 0x10
	textRelative     encoding = 0x20
	dataRelative     encoding = 0x30
	functionRelative encoding = 0x40
	aligned          encoding = 0x50
	indirect         encoding = 0x80
	omitted          encoding = 0xff

	formatBits   encoding = 0x0f
	relativeBits encoding = 0x70
)

// size is the width of a value, or 0 where it has no fixed one.
func (e encoding) size(word int) int {
	switch format := e & formatBits &^ signed; format {
	case absolute:
		return word
	case udata2, udata4, udata8:
		return 1 << (format - 1)
	}
	return 0
}

// Bases are the addresses that encoded pointers are relative to.
type Bases struct {
	Bias       arch.Addr // Of absolute pointers: how far the loader moved the file.
	Text, Data arch.Addr
}

// pointers decodes the pointers in a run of bytes.
type pointers struct {
	Bases
	start    arch.Addr // Of the cursor's first byte.
	function arch.Addr
}

// from gives the decoder for a cursor that starts where c stands.
func (p pointers) from(c *binread.Cursor) pointers {
	p.start += arch.Addr(c.Pos())
	return p
}

func readValue(c *binread.Cursor, e encoding) uint64 {
	size := e.size(c.WordSize)
	switch {
	case e&formatBits == uleb:
		return c.ULEB()
	case e&formatBits == sleb:
		return uint64(c.SLEB())
	case size == 0:
		c.Fail(fmt.Errorf("pointer encoding %#x is unknown", uint8(e)))
	case e&signed != 0:
		return uint64(c.Int(size))
	}
	return c.Uint(size)
}

// read takes a pointer, which for an indirect encoding is the address of the true one. Zero stays zero.
func (p pointers) read(c *binread.Cursor, e encoding) arch.Addr {
	if e == omitted {
		return 0
	}
	here, base := p.start+arch.Addr(c.Pos()), p.Bias
	switch e & relativeBits {
	case absolute:
	case pcRelative:
		base = here
	case textRelative:
		base = p.Text
	case dataRelative:
		base = p.Data
	case functionRelative:
		base = p.function
	case aligned:
		c.Skip(uint64(-here) % uint64(c.WordSize))
	default:
		c.Fail(fmt.Errorf("pointer encoding %#x is unknown", uint8(e)))
	}
	value := arch.Addr(readValue(c, e))
	if value == 0 {
		return 0
	}
	return (base + value) & (1<<(8*c.WordSize) - 1)
}
