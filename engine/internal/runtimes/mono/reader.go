package mono

import (
	"iter"

	"cairn/engine/arch"
	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/runtimes/records"
)

// reader reads the runtime's structs for one task.
type reader struct {
	*Runtime
	records.Reader
	parts int // Of types, read so far.
}

type record = records.Record

func (rt *Runtime) reader() *reader {
	return &reader{Runtime: rt, Reader: records.Reader{Memory: rt.host.Memory, Layouts: layouts{rt}}}
}

func (r *reader) arch() *arch.Arch { return r.Memory.Arch }

func (r *reader) text(s record, path string) string {
	addr := s.Pointer(path)
	if addr == 0 {
		return ""
	}
	if text, _, err := r.host.Memory.CString(addr, maxName); err == nil {
		return text
	}
	// Most names lie in the mapped file of an assembly, which a core leaves out.
	for _, file := range r.mapped.Get(r.reader().listMapped) {
		if offset := uint64(addr - file.start); offset < file.size && s.Struct != "MonoImage" {
			c := binread.New(r.assembly(file.image).data, binread.Format{})
			c.SeekTo(offset)
			if c.More() {
				return c.CString()
			}
		}
	}
	return unknownName
}

// unknownName stands for a name that cannot be read.
const unknownName = "?"

// entries yields the keys and values of a GHashTable, which may be null.
func entries(s record) iter.Seq2[arch.Addr, arch.Addr] {
	return func(yield func(key, value arch.Addr) bool) {
		if s.Addr == 0 {
			return
		}
		for bucket := range s.Reader.Each(s.Pointer("table"), s.Uint("table_size"), "Slot") {
			for slot := range bucket.Chain("next") {
				if !yield(slot.Pointer("key"), slot.Pointer("value")) {
					return
				}
			}
		}
	}
}
