package effect

import (
	"cairn/engine/arch"
	"cairn/engine/internal/base/binread"
)

func (c Code) ppc64leCallBefore(addr arch.Addr) (arch.Addr, bool) {
	const bctrl, blrl = 0x4e800421, 0x4e800021
	code := c.read(addr-4, 4)
	if len(code) < 4 || addr%4 != 0 {
		return 0, false
	}
	word := c.Arch.Uint(code)
	if word&0xfc000003 == 0x48000001 { // bl
		return (addr - 4).Add(binread.SignExtend(word&0x3fffffc, 26)), true
	}
	return 0, word == bctrl || word == blrl
}
