package golang

import (
	"crypto/sha256"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"io"
	"os"

	"golang.org/x/sys/unix"

	"cairn/engine/internal/image/objfile"
)

// image is the ELF file that Delve loads in place of the program's own. It lies in memory, and has only what Delve needs.
// So Delve parses no header, symbol table or unwind table of a stranger's, and what was checked is what it reads.
type image struct {
	*os.File
	size int64
	sum  []byte // Of all its bytes.
}

var debugSections = []string{
	".debug_abbrev", ".debug_addr", ".debug_info", ".debug_line", ".debug_line_str", ".debug_loc", ".debug_loclists",
	".debug_ranges", ".debug_rnglists", ".debug_str", ".debug_str_offsets",
}

type section struct {
	name string
	kind elf.SectionType
	data []byte
}

func newImage(file *objfile.File) (image, error) {
	sections := []section{{".debug_frame", elf.SHT_PROGBITS, nil}} // Delve insists on one, but is never asked to unwind.
	for _, name := range debugSections {
		data, err := file.Section(name).Bytes()
		if err != nil {
			return image{}, err
		}
		if len(data) > 0 {
			sections = append(sections, section{name, elf.SHT_PROGBITS, data})
		}
	}
	descriptor, err := unix.MemfdCreate("cairn-go", unix.MFD_CLOEXEC)
	if err != nil {
		return image{}, err
	}
	m := image{File: os.NewFile(uintptr(descriptor), fmt.Sprint("/proc/self/fd/", descriptor))}
	hash := sha256.New()
	for _, part := range layOut(file, sections) {
		if _, err := io.MultiWriter(m, hash).Write(part); err != nil {
			m.discard()
			return image{}, err
		}
		m.size += int64(len(part))
	}
	m.sum = hash.Sum(nil)
	return m, nil
}

// discard frees the image's memory, although Delve keeps it open.
func (m image) discard() {
	_ = m.Truncate(0)
	m.Close()
}

// layOut gives the parts of the image in order.
func layOut(file *objfile.File, sections []section) [][]byte {
	names := []byte{0}
	name := func(text string) (offset uint32) {
		offset, names = uint32(len(names)), append(append(names, text...), 0)
		return offset
	}
	encode := func(records ...any) (data []byte) {
		for _, record := range records {
			data, _ = binary.Append(data, binary.LittleEndian, record) // All have a fixed size.
		}
		return data
	}
	sections = append(sections, section{".symtab", elf.SHT_SYMTAB, encode(elf.Sym64{}, elf.Sym64{})})
	const headerSize, segmentSize, sectionSize, stringTable = 64, 56, 64, 1
	headers, parts := make([]elf.Section64, 2+len(sections)), [][]byte{nil}
	offset := uint64(headerSize + segmentSize + len(headers)*sectionSize)
	for i, s := range sections {
		headers[2+i] = elf.Section64{Name: name(s.name), Type: uint32(s.kind), Off: offset, Size: uint64(len(s.data)), Link: stringTable}
		parts, offset = append(parts, s.data), offset+uint64(len(s.data))
	}
	headers[stringTable] = elf.Section64{Type: uint32(elf.SHT_STRTAB), Off: offset, Size: uint64(len(names))}
	header := elf.Header64{
		Type: uint16(elf.ET_EXEC), Machine: uint16(file.Arch.Machine), Version: uint32(elf.EV_CURRENT), Entry: uint64(file.Entry),
		Phoff: headerSize, Phentsize: segmentSize, Phnum: 1,
		Shoff: headerSize + segmentSize, Shentsize: sectionSize, Shnum: uint16(len(headers)), Shstrndx: stringTable,
	}
	copy(header.Ident[:], append([]byte(elf.ELFMAG), byte(elf.ELFCLASS64), byte(elf.ELFDATA2LSB), byte(elf.EV_CURRENT)))
	parts[0] = encode(header, elf.Prog64{}, headers)
	return append(parts, names)
}
