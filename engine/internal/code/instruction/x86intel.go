package instruction

import (
	"strings"

	"golang.org/x/arch/x86/x86asm"

	"cairn/engine/arch"
	"cairn/engine/internal/capture/memory"
)

// Intel writes the instruction at addr in Intel's syntax. It is "" where that has no other way to write it.
func Intel(space *memory.Space, addr arch.Addr) string {
	in, err := Decode(space, addr, false)
	if err != nil || in.Kind == Unknown || !space.Arch.X86 {
		return ""
	}
	code, _ := space.Bytes(addr, uint64(in.Size))
	inst, known := X86(space.Arch, code)
	if !known || strings.HasPrefix(in.Text, "endbr") {
		return ""
	}
	return x86asm.IntelSyntax(inst, uint64(addr), nil)
}
