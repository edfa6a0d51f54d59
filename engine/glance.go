package engine

import (
	"debug/elf"
	"io"
	"path/filepath"
	"strings"

	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/base/mapfile"
	"cairn/engine/internal/capture/unpack"
)

// IsExecutable reports whether the file at path is a program, as opposed to a core.
func IsExecutable(path string) bool {
	kind, _ := glance(path)
	return kind == elf.ET_EXEC || kind == elf.ET_DYN
}

// LooksLikeCore reports whether a file in a folder of all sorts is worth opening as a core: it is compressed,
// begins as a core does, or is named as one.
func LooksLikeCore(path string) bool {
	name := strings.ToLower(filepath.Base(path))
	kind, packed := glance(path)
	return packed || kind == elf.ET_CORE || (kind == elf.ET_NONE && (name == "core" || strings.HasSuffix(name, ".core") || isNumberedCore(name)))
}

func isNumberedCore(name string) bool {
	suffix, found := strings.CutPrefix(name, "core.")
	return found && strings.ContainsAny(suffix, "0123456789")
}

// glance reads what type of ELF file is at path, or whether it is compressed.
func glance(path string) (kind elf.Type, packed bool) {
	file, _, err := mapfile.OpenRegular(path)
	if err != nil {
		return elf.ET_NONE, false
	}
	defer file.Close()
	var header [elf.EI_NIDENT + 2]byte
	if _, err := io.ReadFull(file, header[:]); err != nil || string(header[:4]) != elf.ELFMAG {
		return elf.ET_NONE, unpack.IsPacked(file)
	}
	format := binread.Format{BigEndian: elf.Data(header[elf.EI_DATA]) == elf.ELFDATA2MSB}
	return elf.Type(format.Uint(header[elf.EI_NIDENT:])), false
}
