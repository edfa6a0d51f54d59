package unwind

import "cairn/engine/arch"

// Accessors are how an address space reads its target. They must be safe for concurrent use if the space is so used.
// They may also implement [Viewer], [Mapper], [Namer] and [MemoryWriter].
type Accessors interface {
	// ReadMemory fills all of into, or fails.
	ReadMemory(addr arch.Addr, into []byte) error
	// FindProcedure gives the procedure around addr, or nil where none is described. [Image] does this for an ELF file.
	FindProcedure(addr arch.Addr) (*Procedure, error)
}

// Viewer gives memory in place, which is faster than copying each word.
type Viewer interface {
	// View gives as many bytes from addr on as lie together, and at least one. They must stay valid while cursors are in use.
	View(addr arch.Addr) ([]byte, error)
}

// Mapping is a range of the target's addresses.
type Mapping struct {
	Start, End arch.Addr
	Executable bool
	Generated  bool // It is executable and no file backs it, as with a JIT's code.
}

// Mapper knows the target's mappings. With it a walk tells code from a smashed return address, and follows a switch of stacks.
type Mapper interface {
	FindMapping(addr arch.Addr) (Mapping, bool)
}

// Symbol is a function's name and first address.
type Symbol struct {
	Name  string
	Start arch.Addr
}

// Namer names code. Knowing where functions start also improves the guesses where there are no unwind tables.
type Namer interface {
	FindSymbol(addr arch.Addr) (Symbol, bool)
}

// MemoryWriter lets [Cursor.SetRegister] change a register that is saved in memory.
type MemoryWriter interface {
	WriteMemory(addr arch.Addr, data []byte) error
}
