package unpack

import (
	"bytes"
	"debug/elf"

	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/base/mapfile"
)

// Kind is what a file is, by its first bytes.
type Kind uint8

// The kinds of file.
const (
	Other  Kind = iota
	Core        // Or a minidump.
	Binary      // A program, a library or a debug file.
	Object      // Any other ELF file.
)

// MinidumpMagic begins a minidump.
const MinidumpMagic = "MDMP"

func kindOf(head []byte) Kind {
	switch {
	case bytes.HasPrefix(head, []byte(MinidumpMagic)):
		return Core
	case !bytes.HasPrefix(head, []byte(elf.ELFMAG)) || len(head) < elf.EI_NIDENT+2:
		return Other
	}
	format := binread.Format{BigEndian: elf.Data(head[elf.EI_DATA]) == elf.ELFDATA2MSB}
	switch elf.Type(format.Uint(head[elf.EI_NIDENT:][:2])) {
	case elf.ET_CORE:
		return Core
	case elf.ET_EXEC, elf.ET_DYN:
		return Binary
	}
	return Object
}

// KindOf tells what the file at path is, within any compression.
func KindOf(path string) Kind { return kindOf(Head(path, elf.EI_NIDENT+2)) }

// Head gives up to size bytes from the start of the plain file at path, within any compression.
func Head(path string, size int) []byte {
	file, _, err := mapfile.OpenRegular(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	reader, err := Unwrap(file)
	if err != nil {
		return nil
	}
	head, _ := reader.Peek(size)
	return head
}

// Glance tells what the file at path is as it lies, and whether it has to be unpacked.
func Glance(path string) (kind Kind, packed bool) {
	file, _, err := mapfile.OpenRegular(path)
	if err != nil {
		return Other, false
	}
	defer file.Close()
	return kindOf(headOf(file)), IsPacked(file)
}
