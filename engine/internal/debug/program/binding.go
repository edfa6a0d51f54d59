package program

import (
	"debug/elf"

	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/image/module"
	"cairn/engine/internal/image/objfile"
)

// bound finds the variable that the loader gave a module for a name, which may be another module's though it has its own.
// It is the zero Object where the module's code does not go through its global offset table for the name.
func (p *Program) bound(name string, m *module.Module) Object {
	slot, exists := p.slots.Get(m, func() map[string]objfile.Addr { return dataSlots(m.Binary()) })[name]
	if !exists {
		return Object{}
	}
	addr, err := p.Modules.Memory.Pointer(m.Bias.ToProcess(slot))
	owner := p.Modules.At(addr)
	if err != nil || owner == nil {
		return Object{}
	}
	return Object{Module: owner, Symbol: objfile.Symbol{Name: name, Addr: owner.Bias.ToFile(addr), Type: elf.STT_OBJECT}}
}

// dataSlots lists the entries of a file's global offset table that the loader fills with the addresses of named symbols.
func dataSlots(file *objfile.File) map[string]objfile.Addr {
	if file == nil {
		return nil
	}
	tags, format := file.Dynamic(), file.Arch.Format
	table := func(tag elf.DynTag) binread.Cursor { return binread.New(file.Loaded(objfile.Addr(tags[tag])), format) }
	start, size, addend := elf.DT_REL, tags[elf.DT_RELSZ], uint64(0)
	if tags[elf.DT_RELA] != 0 {
		start, size, addend = elf.DT_RELA, tags[elf.DT_RELASZ], uint64(format.WordSize)
	}
	typeBits := map[int]int{4: 8, 8: 32}[format.WordSize]
	slots, all := map[string]objfile.Addr{}, table(start)
	// The relative ones come first, and are most of them.
	relative := min((tags[elf.DT_RELACOUNT]+tags[elf.DT_RELCOUNT])*(2*uint64(format.WordSize)+addend), size)
	all.Skip(relative)
	for c := all.Sub(size - relative); c.More(); c.Skip(addend) {
		slot, info := c.Word(), c.Word()
		if info&(1<<typeBits-1) == uint64(file.Arch.Relocations.GlobalData) {
			symbols, strings := table(elf.DT_SYMTAB), table(elf.DT_STRTAB)
			symbols.Skip(info >> typeBits * tags[elf.DT_SYMENT])
			strings.Skip(symbols.Uint(4))
			slots[string(strings.CBytes())] = objfile.Addr(slot)
		}
	}
	return slots
}
