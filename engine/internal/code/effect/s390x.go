package effect

import (
	"golang.org/x/arch/s390x/s390xasm"

	"cairn/engine/arch"
	"cairn/engine/internal/code/serial"
)

func (c Code) s390xCallBefore(addr arch.Addr) (arch.Addr, bool) {
	for _, size := range [...]int{6, 4, 2} {
		start := addr - arch.Addr(size)
		code := make([]byte, 6) // With less, the decoder may panic.
		if copy(code, c.read(start, size)) < size || addr%2 != 0 {
			continue
		}
		switch in, err := serial.Decode(s390xasm.Decode, code); {
		case err != nil || in.Len != size || in.Args[0] != s390xasm.R14:
		case in.Op == s390xasm.BRASL, in.Op == s390xasm.BRAS:
			return start.Add(2 * c.Arch.Int(code[2:size])), true
		case in.Op == s390xasm.BASR:
			return 0, true
		}
	}
	return 0, false
}
