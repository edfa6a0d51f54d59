// Package objfile parses ELF files in place: executables, libraries, debug files and cores.
package objfile

import (
	"bytes"
	"debug/elf"
	"errors"
	"sync"

	"cairn/engine/arch"
	"cairn/engine/internal/base/binread"
)

// Addr is an address as a file states it, before the loader moves the file.
type Addr uint64

// Bias is how far the loader moved a file.
type Bias uint64

// ToProcess gives the address that a file address has in the process.
func (b Bias) ToProcess(addr Addr) arch.Addr { return arch.Addr(addr) + arch.Addr(b) }

// ToFile gives the address that a process address has in the file.
func (b Bias) ToFile(addr arch.Addr) Addr { return Addr(addr) - Addr(b) }

// manySegments is PN_XNUM, which stands for a count that is kept in section 0.
const manySegments = 0xffff

// ErrNotELF reports data that does not begin as an ELF file does.
var ErrNotELF = errors.New("it is not an ELF file")

// ErrCut reports a file that ends before its headers say that it does.
var ErrCut = errors.New("it is cut short")

// File is a parsed ELF file. It is safe for concurrent use.
type File struct {
	Path     string
	Data     []byte
	Arch     *arch.Arch
	Type     elf.Type
	Entry    Addr
	Segments []Segment
	Modified int64 // When the file on disk was, in nanoseconds; for whoever opens it to set.

	header   header
	mini     bool // It is MiniDebugInfo, which leaves the exported functions to .dynsym.
	loadedAt Bias // Of a file that was taken from memory.
	sections func() []*Section
	symbols  func() *Symbols
	inflated sync.Map // Its keys are the sections' open streams.
}

// header is the ELF header of either class, after its identification.
type header struct {
	segmentsAt, sectionsAt   uint64
	segmentSize, sectionSize uint64
	segments, sections       uint64
	names                    uint64
}

// Segment is a program header.
type Segment struct {
	Type              elf.ProgType
	Flags             elf.ProgFlag
	Offset            uint64
	Addr              Addr
	FileSize, MemSize uint64
	Align             uint64
}

// Parse reads the headers of the ELF file in data, which may be cut short behind its program headers.
func Parse(path string, data []byte) (*File, error) {
	if !bytes.HasPrefix(data, []byte(elf.ELFMAG)) {
		return nil, ErrNotELF
	}
	f := &File{Path: path, Data: data}
	if err := f.readHeader(); err != nil {
		return nil, err
	}
	if err := f.readSegments(); err != nil {
		return nil, errors.New("it is cut short or damaged within its program headers")
	}
	f.sections = sync.OnceValue(f.readSections)
	f.symbols = sync.OnceValue(f.readSymbols)
	return f, nil
}

func (f *File) readHeader() (err error) {
	c := binread.New(f.Data, binread.Format{})
	ident := c.Bytes(elf.EI_NIDENT)
	if c.Err() == nil {
		class, order := elf.Class(ident[elf.EI_CLASS]), elf.Data(ident[elf.EI_DATA])
		c.BigEndian = order == elf.ELFDATA2MSB
		f.Type = elf.Type(c.U16())
		if machine := elf.Machine(c.U16()); c.Err() == nil {
			if f.Arch, err = arch.ForELF(machine, class, order); err != nil {
				return err
			}
			c.Format = f.Arch.Format
		}
	}
	c.Skip(4) // e_version
	f.Entry = Addr(c.Word())
	h := &f.header
	h.segmentsAt, h.sectionsAt = c.Word(), c.Word()
	c.Skip(6) // e_flags, e_ehsize
	h.segmentSize, h.segments = c.Uint(2), c.Uint(2)
	h.sectionSize, h.sections, h.names = c.Uint(2), c.Uint(2), c.Uint(2)
	if c.Err() != nil {
		return errors.New("it is cut short within its ELF header")
	}
	f.readLargeCounts()
	return nil
}

// readLargeCounts takes the counts that do not fit in 16 bits from section 0.
func (f *File) readLargeCounts() {
	h := &f.header
	first, _, err := f.readSection(0)
	if err != nil || h.sectionsAt == 0 {
		return
	}
	if h.segments == manySegments {
		h.segments = uint64(first.Info)
	}
	if h.sections == 0 {
		h.sections = first.stored
	}
	if h.names == uint64(elf.SHN_XINDEX) {
		h.names = uint64(first.Link)
	}
}

func (f *File) readSegments() error {
	c := f.cursorAt(f.header.segmentsAt)
	const smallestHeader = 32
	f.Segments = make([]Segment, 0, min(f.header.segments, uint64(c.Left())/max(f.header.segmentSize, smallestHeader)))
	for i := uint64(0); i < f.header.segments; i++ {
		entry := c.Sub(f.header.segmentSize)
		s := Segment{Type: elf.ProgType(entry.U32())}
		if f.Arch.WordSize == 8 {
			s.Flags = elf.ProgFlag(entry.U32())
		}
		s.Offset, s.Addr = entry.Word(), Addr(entry.Word())
		entry.Word() // p_paddr
		s.FileSize, s.MemSize = entry.Word(), entry.Word()
		if f.Arch.WordSize == 4 {
			s.Flags = elf.ProgFlag(entry.U32())
		}
		s.Align = entry.Word()
		if entry.Err() != nil {
			return entry.Err()
		}
		f.Segments = append(f.Segments, s)
		if i == 0 && f.header.segments == manySegments && f.Type == elf.ET_CORE && s.Offset > f.header.segmentsAt {
			// The true count was lost with the end of the core, but the notes follow the last header.
			f.header.segments = (s.Offset - f.header.segmentsAt) / f.header.segmentSize
		}
	}
	return nil
}

func (f *File) cursorAt(offset uint64) binread.Cursor {
	c := binread.New(f.Data, f.Arch.Format)
	c.SeekTo(offset)
	return c
}

// Present gives the part of a range of the file that is there.
func (f *File) Present(offset, size uint64) []byte {
	if offset >= uint64(len(f.Data)) {
		return nil
	}
	return f.Data[offset:][:min(size, uint64(len(f.Data))-offset)]
}

// Segment finds the first segment of a type, or nil.
func (f *File) Segment(kind elf.ProgType) *Segment {
	for i := range f.Segments {
		if f.Segments[i].Type == kind {
			return &f.Segments[i]
		}
	}
	return nil
}

// Loaded gives the file's bytes from addr to the end of the segment that loads them, or nil.
func (f *File) Loaded(addr Addr) []byte {
	for _, s := range f.Segments {
		if into := uint64(addr - s.Addr); s.Type == elf.PT_LOAD && addr >= s.Addr && into < s.FileSize {
			return f.Present(s.Offset+into, s.FileSize-into)
		}
	}
	return nil
}
