package instruction

import (
	"strings"

	"golang.org/x/arch/s390x/s390xasm"

	"cairn/engine/arch"
	"cairn/engine/internal/code/serial"
)

func (in *Instruction) decodeS390X(_ *arch.Arch, code []byte, _ bool) {
	in.Size, in.Kind = [...]int{2, 4, 4, 6}[code[0]>>6], Unknown
	if len(code) < in.Size {
		return
	}
	if inst, err := serial.Decode(s390xasm.Decode, code); err == nil && inst.Op != 0 {
		in.Kind, in.Text = Other, s390xText(inst, uint64(in.Addr))
		for _, arg := range inst.Args { // Relative operands count halfwords.
			switch offset := arg.(type) {
			case s390xasm.RegIm16:
				in.Target = in.Addr.Add(2 * int64(int16(offset)))
			case s390xasm.RegIm32:
				in.Target = in.Addr.Add(2 * int64(int32(offset)))
			}
		}
	}
}

// s390xText writes vector instructions on registers in their basic form, as s390xasm panics on the short forms of some.
func s390xText(inst s390xasm.Inst, pc uint64) string {
	var operands []string
	for _, arg := range inst.Args {
		if _, inMemory := arg.(s390xasm.Base); inMemory || inst.Enc>>57 != 0xe6>>1 {
			return strings.TrimSpace(s390xasm.GNUSyntax(inst, pc))
		} else if arg != nil {
			operands = append(operands, arg.String(pc))
		}
	}
	return inst.Op.String() + " " + strings.Join(operands[:max(len(operands)-1, 0)], ",") // The last holds the registers' top bits.
}
