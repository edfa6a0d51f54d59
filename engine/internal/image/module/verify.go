package module

import (
	"bytes"
	"cmp"
	"debug/elf"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"cairn/engine/internal/image/objfile"
)

// sameBuild compares a file's build ID with the one wanted.
func sameBuild(file *objfile.File, want string) error {
	if id := file.BuildID(); id != want {
		return mismatch(fmt.Sprintf("its build ID is %s, not %s", cmp.Or(id, "missing"), want))
	}
	return nil
}

// checkBinary decides whether file is the one that the process had loaded.
func (m *Module) checkBinary(file *objfile.File) error {
	switch {
	case file.Arch != m.set.Memory.Arch:
		return mismatch("it is built for " + file.Arch.Name)
	case file.Type != elf.ET_EXEC && file.Type != elf.ET_DYN:
		return errors.New("it is neither an executable nor a library")
	case !file.HasCode():
		return errors.New("it holds debug information, and no code")
	case isCut(file):
		return objfile.ErrCut
	case m.listedID != "" && standsFor(m.listedID, file):
		return nil
	case m.BuildID != "":
		return sameBuild(file, m.BuildID)
	}
	bias, fits := m.Bias, true
	if m.place != nil {
		bias, fits = m.place(file)
	}
	if !fits || !m.sameDynamic(file, bias) {
		return mismatch("it is not laid out as the file that was loaded")
	}
	return m.sameBytes(file, bias)
}

func isCut(file *objfile.File) bool {
	return slices.ContainsFunc(file.Segments, func(s objfile.Segment) bool {
		return s.Type == elf.PT_LOAD && uint64(len(file.Present(s.Offset, s.FileSize))) < s.FileSize
	})
}

// sameDynamic compares the sizes and names in the dynamic section, which the loader leaves alone.
func (m *Module) sameDynamic(file *objfile.File, bias objfile.Bias) bool {
	constants := []elf.DynTag{elf.DT_NEEDED, elf.DT_SONAME, elf.DT_STRSZ, elf.DT_PLTRELSZ, elf.DT_RELASZ, elf.DT_RELSZ, elf.DT_INIT, elf.DT_FINI}
	held, own := m.set.dynamicInMemory(file, bias), file.Dynamic()
	return held == nil || !slices.ContainsFunc(constants, func(tag elf.DynTag) bool { return held[tag] != own[tag] })
}

// sameBytes compares the read-only bytes that the snapshot holds. It takes all of them, or a note with a hash of the build,
// to show that the file is the right one. The note is enough, as probes and breakpoints change a process's code.
func (m *Module) sameBytes(file *objfile.File, bias objfile.Bias) (err error) {
	const headerSize = 64 // strip rewrites the ELF header.
	for _, s := range file.Segments {
		if s.Flags&elf.PF_W != 0 || s.Type != elf.PT_LOAD && s.Type != elf.PT_NOTE {
			continue
		}
		skip := min(headerSize-min(s.Offset, headerSize), s.FileSize)
		want := file.Present(s.Offset+skip, s.FileSize-skip)
		held := m.set.Memory.Held(bias.ToProcess(s.Addr + objfile.Addr(skip)))
		switch n := min(len(held), len(want)); {
		case !bytes.Equal(held[:n], want[:n]):
			err = mismatch("it differs from what the process had in memory")
		case s.Type == elf.PT_NOTE && (file.BuildIDIn(want[:n], s.Align) != "" || hasGoNote(want[:n], file, s.Align)):
			return nil
		case n < len(want) && err == nil:
			err = errUnverified
		}
	}
	return err
}

// hasGoNote looks for the build ID that the go command writes, which ends in a hash of the program. Other build tools put a constant there.
func hasGoNote(notes []byte, file *objfile.File, align uint64) bool {
	for note := range objfile.Notes(notes, file.Arch.Format, align) {
		if note.Owner == "Go" && bytes.Contains(note.Data, []byte("/")) {
			return true
		}
	}
	return false
}

// checkDebug decides whether file holds the debug information of the binary with a build ID or a debug link.
func checkDebug(file, binary *objfile.File, buildID string) error {
	switch {
	case file == binary || !file.HasDWARF() && file.Section(".symtab") == nil:
		return errors.New("it has no debug information")
	case buildID != "":
		return sameBuild(file, buildID)
	case binary == nil:
		return errors.New("without the binary or a build ID, nothing ties it to this module")
	}
	if link, checksum := binary.DebugLink(); link == "" {
		return errors.New("the binary has neither a build ID nor a debug link to tie it to")
	} else if crc32.ChecksumIEEE(file.Data) != checksum {
		return mismatch("its checksum is not that of the debug link")
	}
	return nil
}
