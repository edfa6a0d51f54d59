package jit

import (
	"debug/elf"
	"fmt"
	"slices"

	"cairn/engine/arch"
	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/image/objfile"
	"cairn/engine/internal/stack"
)

// Registered is the runtime that makes a module of each object that a JIT has registered through GDB's JIT interface.
func Registered(t *stack.Target) stack.Runtime {
	return &Runtime{Host: Host{Target: t}, Find: (*Host).addRegistered}
}

// addRegistered gives no sources, as modules serve in their place.
func (h *Host) addRegistered() []Source {
	seen := map[arch.Addr]bool{}
	for _, m := range h.Modules.All() {
		descriptor := Exported(m, "__jit_debug_descriptor")
		if descriptor == 0 {
			continue
		}
		entry, err := h.Memory.Pointer(descriptor.Add(int64(8 + h.Memory.Arch.WordSize)))
		for err == nil && entry != 0 && !seen[entry] {
			seen[entry] = true
			entry, err = h.addEntry(entry)
		}
		if err != nil {
			h.Report("The list of code that was registered with %s for debuggers breaks off: %v.", m.Name, err)
		}
	}
	return nil
}

// addEntry reads a struct jit_code_entry, and gives the next.
func (h *Host) addEntry(entry arch.Addr) (next arch.Addr, err error) {
	a := h.Memory.Arch
	data, err := h.Memory.Bytes(entry, 32)
	if err != nil {
		return 0, err
	}
	c := binread.New(data, a.Format)
	next, _, at := arch.Addr(c.Word()), c.Word(), arch.Addr(c.Word())
	c.Align(int(min(8, a.ScalarAlign)))
	image, err := h.Memory.Bytes(at, c.U64())
	if err == nil {
		image, err = link(image)
	}
	if err == nil {
		_, err = h.Modules.Add(fmt.Sprintf("[jit %v]", at), image)
	}
	if err != nil {
		h.Report("%s", Refusal(fmt.Sprintf("The generated code that is described at %v", at), err))
	}
	return next, nil
}

// link gives a copy of a relocatable object in which symbols and relocations have their values.
// LLVM only writes into the section headers where each section was put.
func link(image []byte) ([]byte, error) {
	image = slices.Clone(image)
	file, err := objfile.Parse("", image)
	if err != nil || file.Type != elf.ET_REL || file.Arch.WordSize != 8 {
		return image, err
	}
	a, sections := file.Arch, file.Sections()
	section := func(index uint64) (contents []byte, addr uint64) {
		if index >= uint64(len(sections)) || sections[index].Flags&elf.SHF_COMPRESSED != 0 {
			return nil, 0
		}
		contents, _ = sections[index].Bytes() // In place, in the copy.
		return contents, uint64(sections[index].Addr)
	}
	var values []uint64
	symbols, _ := file.Section(".symtab").Bytes()
	for ; len(symbols) >= elf.Sym64Size; symbols = symbols[elf.Sym64Size:] {
		_, base := section(a.Uint(symbols[6:8]))
		values = append(values, base+a.Uint(symbols[8:16]))
		a.Order().PutUint64(symbols[8:], values[len(values)-1])
	}
	for i, s := range sections {
		relocations, _ := section(uint64(i))
		target, base := section(uint64(s.Info))
		for c := binread.New(relocations, a.Format); s.Type == elf.SHT_RELA && c.More(); {
			offset, info, addend := c.U64(), c.U64(), c.U64()
			size, relative := relocation(a.Relocations, uint32(info))
			if symbol := info >> 32; symbol < uint64(len(values)) && offset < uint64(len(target)) {
				value := values[symbol] + addend
				if relative {
					value -= base + offset
				}
				copy(target[offset:], a.Encode(value, size))
			}
		}
	}
	return image, nil
}

// relocation describes the kinds that occur in debug information and unwind tables. Others have the size 0.
func relocation(kinds arch.Relocations, kind uint32) (size int, relative bool) {
	i := slices.Index([]uint32{kinds.Absolute32, kinds.Absolute64, kinds.Relative32, kinds.Relative64}, kind)
	if i < 0 || kind == 0 {
		return 0, false
	}
	return 4 << (i % 2), i >= 2
}
