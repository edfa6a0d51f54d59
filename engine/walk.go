package engine

import (
	"cairn/engine/internal/lazy"
	"cairn/engine/internal/memory"
	"cairn/engine/internal/module"
	"cairn/engine/unwind"
)

// accessors let the unwinder read a snapshot, and not write to it.
type accessors struct {
	*memory.Space
	snapshot *Snapshot
	images   lazy.Map[*module.Module, *unwind.Image]
}

func (s *Snapshot) newAddressSpace() *unwind.AddressSpace {
	return unwind.New(s.Arch, &accessors{Space: s.memory, snapshot: s})
}

func (a *accessors) FindProcedure(addr Addr) (*unwind.Procedure, error) {
	m := a.snapshot.modules.At(addr)
	if m == nil {
		return nil, nil
	}
	return a.images.Get(m, func() *unwind.Image { return unwind.NewImage(m.Binary(), m.DebugFile, m.Bias) }).FindProcedure(addr)
}

func (a *accessors) FindMapping(addr Addr) (unwind.Mapping, bool) {
	region := a.RegionAt(addr)
	if region == nil {
		return unwind.Mapping{}, false
	}
	return unwind.Mapping{Start: region.Start, End: region.End, Executable: region.Executable || region.FlagsUnknown}, true
}

func (a *accessors) FindSymbol(addr Addr) (unwind.Symbol, bool) {
	name, offset, found := a.snapshot.program.SymbolAt(addr)
	return unwind.Symbol{Name: name, Start: addr - Addr(offset)}, found
}
