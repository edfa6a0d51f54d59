package unwind

import (
	"cairn/engine/arch"
)

// place is where a register's value is.
type place struct {
	kind placeKind
	word uint64
}

type placeKind uint8

const (
	untouched placeKind = iota // Only in a slot: as unmoved, for the slot's own register.
	unmoved                    // In the register numbered word, of the thread or of the last signal context.
	inMemory                   // At the address word.
	computed                   // Nowhere: it is word.
)

func (c *Cursor) put(s slot, p place) { c.kinds[s], c.words[s] = p.kind, p.word }

// placeOf finds a register, whose slot is s. With assumeKept, it trusts that the calls since have left it alone.
func (c *Cursor) placeOf(reg arch.Reg, s slot, assumeKept bool) (place, error) {
	switch {
	case s == noSlot && c.space.arch.Register(reg) == nil:
		return place{}, fail(ErrBadRegister, "%s has no register %d", c.space.arch.Name, reg)
	case c.lost.has(s) || s == noSlot && c.disturbed:
		return place{}, fail(ErrLost, "%s is not known in this frame", c.space.arch.RegisterName(reg))
	case !assumeKept && !c.stopped && !c.valid.has(s):
		return place{}, fail(ErrLost, "%s is not kept across calls", c.space.arch.RegisterName(reg))
	case s == noSlot || c.kinds[s] == untouched:
		return place{unmoved, uint64(reg)}, nil
	}
	return place{c.kinds[s], c.words[s]}, nil
}

// inContext turns the place of a register that a signal saved into its address.
func (c *Cursor) inContext(p place) (place, error) {
	if p.kind != unmoved || c.context == 0 {
		return p, nil
	}
	register := c.space.arch.Register(arch.Reg(p.word))
	addr, saved := c.space.arch.InContext(register, c.context, func(at arch.Addr) (arch.Addr, error) {
		word, err := c.wordAt(at)
		return arch.Addr(word), err
	})
	switch {
	case saved:
		return place{inMemory, uint64(addr)}, nil
	case register.Float:
		return p, fail(ErrLost, "the signal did not save %s", register.Name)
	}
	return p, nil // The thread pointer, which a handler shares.
}

// load reads the word at a place.
func (c *Cursor) load(p place) (uint64, error) {
	switch p.kind {
	case computed:
		return p.word, nil
	case inMemory:
		return c.wordAt(arch.Addr(p.word))
	}
	p, err := c.inContext(p)
	if err != nil {
		return 0, err
	}
	if p.kind == inMemory {
		return c.load(p)
	}
	if sample, sampled := c.thread.(*Sample); sampled { // Its Bytes would allocate.
		if value, recorded := sample.Registers[arch.Reg(p.word)]; recorded {
			return value, nil
		}
	}
	contents, err := c.fromThread(arch.Reg(p.word))
	return c.space.arch.Uint(contents), err
}

func (c *Cursor) fromThread(reg arch.Reg) ([]byte, error) {
	if contents := c.thread.Bytes(reg); contents != nil {
		return contents, nil
	}
	return nil, fail(ErrLost, "%s was not recorded", c.space.arch.RegisterName(reg))
}

// Register gives the value that an integer register has in this frame, or the low 64 bits of another.
// One that calls may clobber is [ErrLost] in a frame that is in a call.
func (c *Cursor) Register(reg arch.Reg) (uint64, error) {
	a := c.space.arch
	if reg == a.PC && c.plan != nil {
		return uint64(c.pc.Addr), nil
	}
	p, err := c.placeOf(reg, c.space.slots.of(reg), false)
	if err != nil {
		return 0, err
	}
	if a.Register(reg).Size == a.WordSize {
		return c.load(p)
	}
	contents, err := c.RegisterBytes(reg)
	return a.Uint(contents), err
}

// RegisterBytes gives the contents of any register in the target's byte order. They must not be changed.
// Of a vector register that is preserved in part, it gives that part.
func (c *Cursor) RegisterBytes(reg arch.Reg) ([]byte, error) { return c.contents(reg, false) }

// RegisterBeforeCall is RegisterBytes for one who knows that the call in progress keeps the register,
// whatever the calling convention allows.
func (c *Cursor) RegisterBeforeCall(reg arch.Reg) ([]byte, error) { return c.contents(reg, true) }

// resolve finds a register for reading or writing, and how many of its bytes are there.
func (c *Cursor) resolve(reg arch.Reg, assumeKept bool) (p place, size int, err error) {
	if p, err = c.placeOf(reg, c.space.slots.of(reg), assumeKept); err != nil {
		return p, 0, err
	}
	register := c.space.arch.Register(reg)
	size = register.Size
	if register.Preserved && !c.stopped {
		size = min(size, 8)
	}
	p, err = c.inContext(p)
	return p, size, err
}

func (c *Cursor) contents(reg arch.Reg, assumeKept bool) ([]byte, error) {
	p, size, err := c.resolve(reg, assumeKept)
	switch a := c.space.arch; {
	case err != nil:
		return nil, err
	case reg == a.PC && c.plan != nil:
		return a.Encode(uint64(c.pc.Addr), size), nil
	case p.kind == computed:
		return a.Encode(p.word, size), nil
	case p.kind == unmoved:
		contents, err := c.fromThread(arch.Reg(p.word))
		return contents[:min(size, len(contents))], err
	}
	contents := make([]byte, size)
	if err := c.ReadMemory(arch.Addr(p.word), contents); err != nil {
		return nil, err
	}
	return contents, nil
}

// Storage is the kind of place that holds a register's value.
type Storage uint8

// The kinds of place.
const (
	Nowhere    Storage = iota // The value is not known.
	InRegister                // In a register of the thread, as it stands now.
	InMemory
	Computed // It follows from other values, as the stack pointer does.
)

// Location is where the value is that a register has in a frame.
type Location struct {
	Storage  Storage
	Addr     arch.Addr      // If InMemory.
	Register *arch.Register // If InRegister.
}

func (l Location) String() string {
	switch l.Storage {
	case InRegister:
		return "in " + l.Register.Name
	case InMemory:
		return "at " + l.Addr.String()
	case Computed:
		return "computed"
	}
	return "not saved"
}

// SavedAt tells where a register's value in this frame is kept.
func (c *Cursor) SavedAt(reg arch.Reg) Location {
	switch p, _, err := c.resolve(reg, false); {
	case err != nil:
		return Location{}
	case p.kind == inMemory:
		return Location{Storage: InMemory, Addr: arch.Addr(p.word)}
	case p.kind == unmoved:
		return Location{Storage: InRegister, Register: c.space.arch.Register(arch.Reg(p.word))}
	}
	return Location{Storage: Computed}
}
