package objfile

import (
	"bytes"
	"debug/elf"
	"encoding/hex"
	"io"
	"slices"

	"github.com/ulikunitz/xz"

	"cairn/engine/internal/base/binread"
)

// maxMiniDebugInfo is the most that .gnu_debugdata may unpack to.
const maxMiniDebugInfo = 256 << 20

// HasCode is false for a debug file, which keeps the headers of the code and not its bytes.
func (f *File) HasCode() bool {
	emptied := func(s Segment) bool {
		return s.Type == elf.PT_LOAD && s.Flags == elf.PF_R|elf.PF_X && s.FileSize < s.MemSize/2
	}
	if len(f.Sections()) == 0 && slices.ContainsFunc(f.Segments, emptied) { // It was cut before its table of sections.
		return false
	}
	return f.Segment(elf.PT_LOAD) != nil && !slices.ContainsFunc(f.Sections(), func(s *Section) bool {
		return s.Type == elf.SHT_NOBITS && s.Flags&elf.SHF_EXECINSTR != 0 && s.Name == ".text"
	})
}

// HasDWARF reports whether the file holds debug information.
func (f *File) HasDWARF() bool { return f.Section(".debug_info").Size() > 0 }

// MayFold reports whether the file's linker is one that can fold identical functions into one. GNU ld cannot.
func (f *File) MayFold() bool {
	comment, _ := f.Section(".comment").Bytes()
	return f.Section(".note.gnu.gold-version") != nil || bytes.Contains(comment, []byte("Linker: ")) || bytes.Contains(comment, []byte("mold "))
}

// DebugLink gives the name and the CRC-32 of the file's separate debug file, or "".
func (f *File) DebugLink() (name string, checksum uint32) {
	c := f.sectionCursor(".gnu_debuglink")
	name = c.CString()
	c.Align(4)
	return name, c.U32()
}

// SupplementLink gives the path and build ID of the file that dwz moved shared entries to, or "".
func (f *File) SupplementLink() (path, buildID string) {
	c := f.sectionCursor(".gnu_debugaltlink")
	return c.CString(), hex.EncodeToString(c.Rest())
}

// MiniDebugInfo unpacks the small symbol file that Fedora and others put into stripped binaries, or gives nil.
func (f *File) MiniDebugInfo() *File {
	c := f.sectionCursor(".gnu_debugdata")
	reader, err := xz.NewReader(bytes.NewReader(c.Rest()))
	if err != nil {
		return nil
	}
	data, err := io.ReadAll(io.LimitReader(reader, maxMiniDebugInfo))
	if err != nil {
		return nil
	}
	file, err := Parse(f.Path, data)
	if err == nil {
		file.mini = true
	}
	return file
}

// sectionCursor reads a section, which is empty where it is absent or damaged.
func (f *File) sectionCursor(name string) binread.Cursor {
	data, _ := f.Section(name).Bytes()
	return binread.New(data, f.Arch.Format)
}
