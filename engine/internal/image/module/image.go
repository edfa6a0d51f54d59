package module

import (
	"debug/elf"

	"cairn/engine/internal/image/objfile"
)

// maxImage bounds a file that is put together from memory.
const maxImage = 1 << 30

// fromMemory puts the loaded part of a missing file together again, where the snapshot holds all of it.
// That is enough for its unwind tables and exported names.
func (m *Module) fromMemory() *objfile.File {
	if m.header == nil {
		return nil
	}
	var image []byte
	for _, s := range m.header.Segments {
		if s.Type != elf.PT_LOAD || s.FileSize == 0 {
			continue
		}
		data, err := m.set.process.Memory.Bytes(m.Bias.ToProcess(s.Addr), min(s.FileSize, maxImage))
		if err != nil || s.Offset > maxImage-uint64(len(data)) {
			return nil
		}
		image = append(image, make([]byte, max(0, int(s.Offset)+len(data)-len(image)))...)
		copy(image[s.Offset:], data)
	}
	file, err := objfile.ParseLoaded(m.Path, image, m.Bias)
	if err != nil {
		return nil
	}
	return file
}
