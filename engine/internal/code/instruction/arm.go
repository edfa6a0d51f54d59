package instruction

import (
	"golang.org/x/arch/arm/armasm"

	"cairn/engine/arch"
	"cairn/engine/internal/code/serial"
)

func (in *Instruction) decodeARM(_ *arch.Arch, code []byte, thumb bool) {
	in.Size, in.Kind = 4, Unknown
	if thumb { // x/arch has no decoder for it, but the sizes are plain.
		if len(code) < 2 || code[1]>>3 < 0x1d {
			in.Size = 2
		}
	} else if inst, err := serial.Decode(decodeARMMode, code); err == nil {
		in.Kind, in.Text = Other, armasm.GNUSyntax(inst)
		if offset, relative := inst.Args[0].(armasm.PCRel); relative {
			in.Kind, in.Target = Branch, in.Addr.Add(8+int64(offset))
		}
	}
}

func decodeARMMode(code []byte) (armasm.Inst, error) { return armasm.Decode(code, armasm.ModeARM) }
