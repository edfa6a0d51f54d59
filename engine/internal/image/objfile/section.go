package objfile

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/image/inflate"
)

// Section is an ELF section. A compressed one is inflated as far as it is read.
// Its methods take a nil Section for an empty one.
type Section struct {
	Name       string
	Type       elf.SectionType
	Flags      elf.SectionFlag
	Addr       Addr
	Link, Info uint32

	offset, stored uint64
	plain          []byte
	size           uint64
	stream         func() (*inflate.Stream, error) // Nil unless compressed.
}

// Sections lists the sections whose headers can be read.
func (f *File) Sections() []*Section { return f.sections() }

// Section finds a section that has contents in this file, or nil. ".debug_x" finds ".zdebug_x" too.
func (f *File) Section(name string) *Section {
	for _, s := range f.Sections() {
		if s.Name == name && s.Type != elf.SHT_NOBITS {
			return s
		}
	}
	return nil
}

func (f *File) readSection(index uint64) (s *Section, name uint32, err error) {
	c := f.cursorAt(f.header.sectionsAt + index*f.header.sectionSize)
	c = c.Sub(f.header.sectionSize)
	name = c.U32()
	s = &Section{Type: elf.SectionType(c.U32()), Flags: elf.SectionFlag(c.Word()), Addr: Addr(c.Word())}
	s.offset, s.stored, s.Link, s.Info = c.Word(), c.Word(), c.U32(), c.U32()
	return s, name, c.Err()
}

func (f *File) readSections() (sections []*Section) {
	names, _, err := f.readSection(f.header.names)
	if err != nil || f.header.sectionsAt == 0 {
		return nil
	}
	for index := range f.header.sections {
		s, name, err := f.readSection(index)
		if err != nil {
			break
		}
		c := binread.New(f.Present(names.offset, names.stored), f.Arch.Format)
		c.SeekTo(uint64(name))
		s.Name, s.size = c.CString(), s.stored
		if s.Type != elf.SHT_NOBITS {
			s.plain = f.Present(s.offset, s.stored)
			s.size = uint64(len(s.plain))
			f.readCompression(s)
		}
		sections = append(sections, s)
	}
	return sections
}

// Damage says what is wrong with a file that lacks a part which its headers promise, or is nil.
func (f *File) Damage() error {
	h, size := f.header, uint64(len(f.Data))
	beyond := func(offset, length uint64) bool { return length > 0 && (offset > size || length > size-offset) }
	sections := f.Sections()
	switch {
	case h.sectionsAt == 0:
		return nil
	case beyond(h.sectionsAt, max(h.sections, 1)*h.sectionSize):
		return ErrCut
	case h.names >= uint64(len(sections)) || h.names != 0 && sections[h.names].Type != elf.SHT_STRTAB:
		return errors.New("its table of sections is damaged")
	case slices.ContainsFunc(sections[1:], func(s *Section) bool { return s.Type != elf.SHT_NOBITS && beyond(s.offset, s.stored) }):
		return ErrCut
	}
	return nil
}

func (f *File) readCompression(s *Section) {
	c := binread.New(s.plain, f.Arch.Format)
	method := elf.COMPRESS_ZLIB
	switch {
	case s.Flags&elf.SHF_COMPRESSED != 0:
		method = elf.CompressionType(c.U32())
		c.Align(c.WordSize)
		s.size = c.Word()
		c.Word() // ch_addralign
	case strings.HasPrefix(s.Name, ".zdebug_") && string(c.Bytes(4)) == "ZLIB":
		c.BigEndian = true
		s.Name, s.size = "."+s.Name[2:], c.U64()
	default:
		return
	}
	s.stream = sync.OnceValues(func() (*inflate.Stream, error) {
		stream, err := inflate.New(method, c.Rest(), s.size, f.CacheKey(s.Name))
		if err == nil {
			f.inflated.Store(stream, nil)
		}
		return stream, err
	})
}

// Size is the section's length, once inflated.
func (s *Section) Size() uint64 {
	if s == nil {
		return 0
	}
	return s.size
}

// Range gives up to n bytes from offset on; fewer only where the section ends.
func (s *Section) Range(offset, n uint64) ([]byte, error) {
	if offset > s.Size() || (s != nil && s.Type == elf.SHT_NOBITS) {
		return nil, binread.ErrShort
	}
	n = min(n, s.Size()-offset)
	if n == 0 {
		return nil, nil
	}
	if s.stream == nil {
		return s.plain[offset:][:n:n], nil
	}
	stream, err := s.stream()
	var data []byte
	if err == nil {
		data, err = stream.Range(offset, n)
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot be inflated: %w", s.Name, err)
	}
	return data, nil
}

// Bytes gives the whole section.
func (s *Section) Bytes() ([]byte, error) { return s.Range(0, s.Size()) }

// CBytes gives the string at offset, in place and without its NUL.
func (s *Section) CBytes(offset uint64) ([]byte, error) {
	for n := uint64(256); ; n *= 16 {
		data, err := s.Range(offset, n)
		if end := bytes.IndexByte(data, 0); end >= 0 || err != nil {
			return data[:max(end, 0)], err
		}
		if uint64(len(data)) < n {
			return nil, binread.ErrShort
		}
	}
}

// Borrow is Range for a reader that passes over much and keeps none of it. A compressed section's
// bytes go into the buffer, which is what the last call gave, and are valid only until the next.
func (s *Section) Borrow(offset, n uint64, buffer []byte) ([]byte, error) {
	if s.stream == nil || offset > s.size {
		return s.Range(offset, n)
	}
	stream, err := s.stream()
	if err != nil {
		return nil, err
	}
	return stream.Append(buffer[:0], offset, min(n, s.size-offset))
}

// Pass inflates a compressed section as far as an offset, so that reading before there is then quick. It ends early if stop says so.
func (s *Section) Pass(offset uint64, stop func() bool) {
	if s.IsCompressed() {
		if stream, err := s.stream(); err == nil {
			stream.Pass(min(offset, s.size), stop)
		}
	}
}

// IsCompressed reports whether reading the section means inflating it.
func (s *Section) IsCompressed() bool { return s != nil && s.stream != nil }

// IsCached reports whether the cache has parts of a compressed section.
func (s *Section) IsCached() bool {
	stream, err := s.stream()
	return err == nil && stream.IsCached()
}

// CacheKey names what is derived from a part of this very file. It is empty for a file with no build ID.
// That ID alone would not do: a build can be given any, and a damaged copy has its original's.
func (f *File) CacheKey(part string) string {
	if id := f.BuildID(); id != "" {
		return fmt.Sprintf("%s-%x-%x%s", id, len(f.Data), f.Modified, part)
	}
	return ""
}

// Close frees what was inflated. Data stays its owner's to free.
func (f *File) Close() {
	var closing sync.WaitGroup // Each has entries to write to the cache.
	for stream := range f.inflated.Range {
		closing.Go(stream.(*inflate.Stream).Close)
	}
	closing.Wait()
	f.inflated.Clear()
}
