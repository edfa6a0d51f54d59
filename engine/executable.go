package engine

import (
	"debug/elf"

	"cairn/engine/internal/mapfile"
	"cairn/engine/internal/objfile"
)

// IsExecutable reports whether the file at path is a program, as opposed to a core.
func IsExecutable(path string) (is bool) {
	mapped, err := mapfile.Open(path)
	if err != nil {
		return false
	}
	defer mapped.Close()
	_ = mapfile.Guard(func() error {
		file, err := objfile.Parse(path, mapped.Data)
		is = err == nil && (file.Type == elf.ET_EXEC || file.Type == elf.ET_DYN)
		return err
	})
	return is
}
