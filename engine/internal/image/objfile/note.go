package objfile

import (
	"debug/elf"
	"encoding/hex"
	"iter"

	"cairn/engine/internal/base/binread"
)

// Note is an ELF note.
type Note struct {
	Owner string
	Type  elf.NType
	Data  []byte
}

// Notes yields the whole notes in data, which are padded to align bytes.
func Notes(data []byte, format binread.Format, align uint64) iter.Seq[Note] {
	padding := 4
	if align == 8 {
		padding = 8
	}
	return func(yield func(Note) bool) {
		for c := binread.New(data, format); c.More(); c.Align(padding) {
			ownerSize, size, kind := c.Uint(4), c.Uint(4), elf.NType(c.U32())
			owner := c.PaddedString(ownerSize)
			c.Align(padding)
			if data := c.Bytes(size); c.Err() != nil || !yield(Note{owner, kind, data}) {
				return
			}
		}
	}
}

// BuildID gives the GNU build ID in hexadecimal, or "".
func (f *File) BuildID() string {
	for _, s := range f.Segments {
		if s.Type == elf.PT_NOTE {
			if id := f.BuildIDIn(f.Present(s.Offset, s.FileSize), s.Align); id != "" {
				return id
			}
		}
	}
	// dwz's shared files have no segments. The note is never inflated, as to inflate anything takes the build ID.
	if note := f.Section(".note.gnu.build-id"); note != nil {
		return f.BuildIDIn(note.plain, 4)
	}
	return ""
}

// BuildIDIn gives the build ID among notes of this file, or "".
func (f *File) BuildIDIn(notes []byte, align uint64) string {
	const buildID = 3 // NT_GNU_BUILD_ID
	for note := range Notes(notes, f.Arch.Format, align) {
		if note.Owner == "GNU" && note.Type == buildID {
			return hex.EncodeToString(note.Data)
		}
	}
	return ""
}
