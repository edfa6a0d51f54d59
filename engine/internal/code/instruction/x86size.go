package instruction

import (
	"cairn/engine/arch"
	"cairn/engine/internal/base/binread"
)

// NewerX86Size measures an instruction with a VEX or EVEX prefix, which x86asm may not know (Intel's manual, volume 2, sections 2.3 and 2.7).
// It is 0 for any other. Without its size, all that follows would be cut in the wrong places.
func NewerX86Size(a *arch.Arch, code []byte) int {
	c := binread.New(code, a.Format)
	prefix, first := c.U8(), c.U8()
	table := first & 7
	switch {
	case prefix == 0x0f && first == 0x01 && len(code) > 2 && code[2] >= 0xc0: // Each new processor adds a few here, such as rdpkru.
		return 3
	case a.WordSize == 4 && first < 0xc0: // There it is lds, les or bound.
		return 0
	case prefix == 0xc5:
		table = 1
	case prefix == 0xc4:
		c.Skip(1)
	case prefix == 0x62:
		c.Skip(2)
	default:
		return 0
	}
	const zeroUpper = 0x77
	opcode := c.U8()
	if table != 1 || opcode != zeroUpper {
		operand := c.U8()
		mode, base := operand>>6, operand&7
		if mode != 3 && base == 4 {
			base = c.U8() & 7
		}
		if mode == 1 {
			c.Skip(1)
		} else if mode == 2 || (mode == 0 && base == 5) {
			c.Skip(4)
		}
	}
	if table == 3 || (table == 1 && (opcode&^3 == 0x70 || opcode == 0xc2 || (opcode >= 0xc4 && opcode <= 0xc6))) {
		c.Skip(1) // An immediate.
	}
	if c.Err() != nil {
		return 0
	}
	return int(c.Pos())
}
