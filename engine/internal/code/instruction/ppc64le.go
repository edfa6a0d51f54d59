package instruction

import (
	"encoding/binary"

	"golang.org/x/arch/ppc64/ppc64asm"

	"cairn/engine/arch"
	"cairn/engine/internal/code/serial"
)

func (in *Instruction) decodePPC64LE(_ *arch.Arch, code []byte, _ bool) {
	in.Size, in.Kind = 4, Unknown
	inst, err := serial.Decode(func(code []byte) (ppc64asm.Inst, error) { return ppc64asm.Decode(code, binary.LittleEndian) }, code)
	if err != nil || inst.Op == 0 {
		return
	}
	in.Size, in.Kind, in.Text = inst.Len, Other, ppc64asm.GNUSyntax(inst, uint64(in.Addr))
	for _, arg := range inst.Args {
		if offset, relative := arg.(ppc64asm.PCRel); relative {
			in.Target = in.Addr.Add(int64(offset))
		}
	}
}
