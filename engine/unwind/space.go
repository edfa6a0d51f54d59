// Package unwind walks the stacks of Linux programs on amd64, 386, arm64, arm, s390x and ppc64le, on any host.
//
// An [AddressSpace] reads a target through [Accessors] that the caller supplies, or through ready ones.
// A [Cursor] stands on one frame, and steps to its caller by the unwind tables. Where there are none
// it guesses, and [Cursor.FoundBy] says so.
package unwind

import (
	"cmp"
	"slices"
	"sort"
	"sync"
	"sync/atomic"

	"cairn/engine/arch"
)

// AddressSpace is one target, and what has been learnt about its code. It is safe for concurrent use.
type AddressSpace struct {
	arch   *arch.Arch
	target Accessors
	viewer Viewer
	mapper Mapper
	namer  Namer
	slots  slots
	cache  atomic.Pointer[cache]

	mutex      sync.RWMutex // Guards what follows, and orders changes of cache.
	registered []*Procedure // Sorted.
	policy     CachePolicy
	cacheSize  int
}

// New makes an address space over a target.
func New(a *arch.Arch, target Accessors) *AddressSpace {
	s := &AddressSpace{arch: a, target: target, slots: assignSlots(a)}
	s.viewer, _ = target.(Viewer)
	s.mapper, _ = target.(Mapper)
	s.namer, _ = target.(Namer)
	s.SetCacheSize(DefaultCacheSize)
	return s
}

// Arch is the target's architecture, which names its registers.
func (s *AddressSpace) Arch() *arch.Arch { return s.arch }

// Register describes generated code, ahead of whatever the accessors say of it, until cancel is called.
// Procedures that are registered together must not overlap.
func (s *AddressSpace) Register(procedure *Procedure) (cancel func()) {
	edit := func(change func()) {
		s.mutex.Lock()
		change()
		s.mutex.Unlock()
		s.Flush(procedure.Start, procedure.End)
	}
	edit(func() {
		i, _ := slices.BinarySearchFunc(s.registered, procedure, func(a, b *Procedure) int { return cmp.Compare(a.Start, b.Start) })
		s.registered = slices.Insert(s.registered, i, procedure)
	})
	return func() {
		edit(func() {
			s.registered = slices.DeleteFunc(s.registered, func(p *Procedure) bool { return p == procedure })
		})
	}
}

// find gives the procedure around addr, or nil.
func (s *AddressSpace) find(addr arch.Addr) (*Procedure, error) {
	var nearest *Procedure
	s.mutex.RLock()
	if i := sort.Search(len(s.registered), func(i int) bool { return s.registered[i].Start > addr }); i > 0 {
		nearest = s.registered[i-1]
	}
	s.mutex.RUnlock()
	if nearest != nil && addr < nearest.End {
		return nearest, nil
	}
	return s.target.FindProcedure(addr)
}

// ProcedureAt describes the procedure around addr.
func (s *AddressSpace) ProcedureAt(addr arch.Addr) (Procedure, error) {
	found, err := s.find(addr)
	if found == nil {
		return Procedure{}, cmp.Or(err, fail(ErrNoInfo, "no unwind information covers %v", addr))
	}
	p := *found
	if p.indirectLSDA {
		p.LSDA, _ = s.pointerAt(p.LSDA) // One that cannot be read is unknown, which is zero.
	}
	if p.indirectPersonality {
		p.Personality, _ = s.pointerAt(p.Personality)
	}
	p.indirectLSDA, p.indirectPersonality = false, false
	return p, nil
}

// NameAt gives the name of the function around addr, and how far into it addr lies.
func (s *AddressSpace) NameAt(addr arch.Addr) (name string, offset uint64, err error) {
	if symbol, found := s.symbolAt(addr); found {
		return symbol.Name, uint64(addr - symbol.Start), nil
	}
	return "", 0, fail(ErrNoInfo, "no symbol covers %v", addr)
}

func (s *AddressSpace) symbolAt(addr arch.Addr) (Symbol, bool) {
	if s.namer != nil {
		if symbol, found := s.namer.FindSymbol(addr); found {
			return symbol, true
		}
	}
	if p, _ := s.find(addr); p != nil && p.Name != "" {
		return Symbol{p.Name, p.Start}, true
	}
	return Symbol{}, false
}

// words are buffers for ReadMemory, to which a local one would escape.
var words = sync.Pool{New: func() any { return new([8]byte) }}

func (s *AddressSpace) pointerAt(addr arch.Addr) (arch.Addr, error) {
	buffer := words.Get().(*[8]byte)
	defer words.Put(buffer)
	word := buffer[:s.arch.WordSize]
	if err := s.target.ReadMemory(addr, word); err != nil {
		return 0, unreadable(err)
	}
	return arch.Addr(s.arch.Uint(word)), nil
}

// mappingAt gives the mapping around addr, or the zero Mapping. Without a Mapper, anything may be code.
func (s *AddressSpace) mappingAt(addr arch.Addr) Mapping {
	if s.mapper == nil {
		return Mapping{Executable: addr >= firstPage}
	}
	mapping, _ := s.mapper.FindMapping(addr)
	return mapping
}

// firstPage is the size of the page at address 0, which Linux never maps.
const firstPage = 4096
