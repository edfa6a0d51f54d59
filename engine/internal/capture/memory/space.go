// Package memory is a target's address space: which regions it had, and which of their bytes we hold.
// A byte that we do not hold is an error that says why, never a zero.
package memory

import (
	"bytes"
	"cmp"
	"debug/elf"
	"iter"
	"slices"
	"sort"

	"cairn/engine/arch"
	"cairn/engine/internal/base/mapfile"
)

// Reader reads a target's memory: all of into, or an error.
type Reader interface {
	ReadMemory(addr arch.Addr, into []byte) error
}

// Region is one mapping of the process.
type Region struct {
	Start, End                     arch.Addr
	Readable, Writable, Executable bool
	FlagsUnknown                   bool    // The core does not record those three.
	Path                           string  // The mapped file, or a name such as "[stack]".
	Offset                         uint64  // Of Start in that file.
	Dumped                         uint64  // So many bytes from Start were written to the core, whether or not they are still in it.
	Absence                        Absence // Why we lack bytes beyond those.
}

// SetFlags takes the region's permissions from a segment's flags.
func (r *Region) SetFlags(flags elf.ProgFlag) {
	r.Readable, r.Writable, r.Executable = flags&elf.PF_R != 0, flags&elf.PF_W != 0, flags&elf.PF_X != 0
	r.FlagsUnknown = false
}

// Flags gives the region's permissions as a segment's flags.
func (r *Region) Flags() (flags elf.ProgFlag) {
	for flag, set := range map[elf.ProgFlag]bool{elf.PF_R: r.Readable, elf.PF_W: r.Writable, elf.PF_X: r.Executable} {
		if set {
			flags |= flag
		}
	}
	return flags
}

// MayExecute reports whether there is a region, and it can hold code.
func (r *Region) MayExecute() bool { return r != nil && (r.Executable || r.FlagsUnknown) }

// MayWrite reports whether there is a region, and it can hold variables.
func (r *Region) MayWrite() bool { return r != nil && (r.Writable || r.FlagsUnknown) }

// Chunk is a run of bytes that we hold.
type Chunk struct {
	Start arch.Addr
	Data  []byte
	Zero  bool // The process never touched these pages, so Data is all zeros, and may be vast.
}

// End is the address after the chunk.
func (c Chunk) End() arch.Addr { return c.Start + arch.Addr(len(c.Data)) }

// Apart sorts chunks, and trims what each shares with those before it.
func Apart(chunks []Chunk) (kept []Chunk) {
	slices.SortStableFunc(chunks, func(a, b Chunk) int { return cmp.Compare(a.Start, b.Start) })
	var end arch.Addr
	for _, c := range chunks {
		if start := max(end, c.Start); start < c.End() {
			c.Start, c.Data = start, c.Data[start-c.Start:]
			kept, end = append(kept, c), c.End()
		}
	}
	return kept
}

// Space is a process's memory at one moment. It is safe for concurrent use.
type Space struct {
	Arch    *arch.Arch
	Regions []Region // Sorted.
	Chunks  []Chunk  // Sorted.

	// FromFile gives the bytes from addr on out of the verified file behind a read-only region, or nil.
	// It is asked only for bytes that were left out on purpose.
	FromFile func(region *Region, addr arch.Addr) []byte
}

// NewSpace sorts regions and chunks into a Space.
func NewSpace(a *arch.Arch, regions []Region, chunks []Chunk) *Space {
	slices.SortFunc(regions, func(a, b Region) int { return cmp.Compare(a.Start, b.Start) })
	slices.SortFunc(chunks, func(a, b Chunk) int { return cmp.Compare(a.Start, b.Start) })
	return &Space{Arch: a, Regions: regions, Chunks: chunks}
}

// RegionAt finds the region that holds addr, or nil.
func (s *Space) RegionAt(addr arch.Addr) *Region {
	addr = s.Arch.Untagged(addr)
	i := sort.Search(len(s.Regions), func(i int) bool { return s.Regions[i].Start > addr }) - 1
	if i < 0 || addr >= s.Regions[i].End {
		return nil
	}
	return &s.Regions[i]
}

// Held gives the bytes that the snapshot itself holds from addr on, in place, or nil.
func (s *Space) Held(addr arch.Addr) []byte {
	addr = s.Arch.Untagged(addr)
	i := sort.Search(len(s.Chunks), func(i int) bool { return s.Chunks[i].Start > addr }) - 1
	if i < 0 || addr >= s.Chunks[i].End() {
		return nil
	}
	return s.Chunks[i].Data[addr-s.Chunks[i].Start:]
}

// Filled yields in order the runs of held bytes from addr on, but for pages that are known to be zeros without being read.
func (s *Space) Filled(addr arch.Addr) iter.Seq[Chunk] {
	const page = 4096 // The holes of a core need not lie on the process's pages, nor even its words.
	return func(yield func(Chunk) bool) {
		first := sort.Search(len(s.Chunks), func(i int) bool { return s.Chunks[i].End() > addr })
		for _, c := range s.Chunks[first:] {
			for at := max(addr, c.Start); at < c.End() && !c.Zero; {
				from, to := mapfile.Filled(c.Data[at-c.Start:])
				if from == to {
					break
				}
				start, end := max(at, (at+arch.Addr(from))&^(page-1)), at+arch.Addr(to)
				at = end + min(-end%page, c.End()-end)
				if !yield(Chunk{Start: start, Data: c.Data[start-c.Start : at-c.Start]}) {
					return
				}
			}
		}
	}
}

// View gives at least one byte from addr on, in place: as many as lie together.
func (s *Space) View(addr arch.Addr) ([]byte, error) {
	if data := s.Held(addr); data != nil {
		return data, nil
	}
	region := s.RegionAt(addr)
	if region == nil {
		return nil, &Error{addr, Unmapped}
	}
	addr = s.Arch.Untagged(addr)
	switch {
	case uint64(addr-region.Start) < region.Dumped:
		return nil, &Error{addr, Cut}
	case region.Readable && !region.Writable && s.FromFile != nil:
		if data := s.FromFile(region, addr); len(data) > 0 {
			return data[:min(uint64(len(data)), uint64(region.End-addr))], nil
		}
	}
	return nil, &Error{addr, region.Absence}
}

// ReadMemory fills into from addr.
func (s *Space) ReadMemory(addr arch.Addr, into []byte) error {
	for len(into) > 0 {
		data, err := s.View(addr)
		if err != nil {
			return err
		}
		n := copy(into, data)
		into, addr = into[n:], addr+arch.Addr(n)
	}
	return nil
}

// Bytes gives n bytes at addr, in place where they lie together. It allocates no more than it finds.
func (s *Space) Bytes(addr arch.Addr, n uint64) ([]byte, error) {
	var joined []byte
	for uint64(len(joined)) < n {
		data, err := s.View(addr + arch.Addr(len(joined)))
		if err != nil {
			return nil, err
		}
		if joined == nil && uint64(len(data)) >= n {
			return data[:n:n], nil
		}
		joined = append(joined, data[:min(uint64(len(data)), n-uint64(len(joined)))]...)
	}
	return joined, nil
}

// Uint reads an unsigned integer of size bytes.
func (s *Space) Uint(addr arch.Addr, size int) (uint64, error) {
	data, err := s.Bytes(addr, uint64(size))
	return s.Arch.Uint(data), err
}

// Pointer reads an address.
func (s *Space) Pointer(addr arch.Addr) (arch.Addr, error) {
	word, err := s.Uint(addr, s.Arch.WordSize)
	return arch.Addr(word), err
}

// Field reads the word at an index in a record. One that is missing is 0.
func (s *Space) Field(record arch.Addr, index int) arch.Addr {
	value, _ := s.Pointer(record.Add(int64(index * s.Arch.WordSize)))
	return value
}

// CString reads up to limit bytes of a string that ends in NUL, and says whether it found the end.
// With an error, text is what came before the memory that is missing.
func (s *Space) CString(addr arch.Addr, limit int) (text string, whole bool, err error) {
	for len(text) <= limit {
		data, err := s.View(addr + arch.Addr(len(text)))
		if err != nil {
			return text, false, err
		}
		part, _, ended := bytes.Cut(data[:min(len(data), limit+1-len(text))], []byte{0})
		text += string(part)
		if ended {
			return text, true, nil
		}
	}
	return text[:limit], false, nil
}
