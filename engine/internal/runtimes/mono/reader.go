package mono

import (
	"cmp"
	"errors"
	"fmt"
	"iter"

	"cairn/engine/arch"
	"cairn/engine/internal/base/binread"
)

// reader reads the runtime's structs for one task. After an error all reads give zero, so the task checks once, when it is done.
type reader struct {
	*Runtime
	err   error
	links int // Followed so far.
	parts int // Of types, read so far.
}

func (rt *Runtime) reader() *reader { return &reader{Runtime: rt} }

var errEndless = errors.New("the runtime's records are damaged")

func (r *reader) fail(err error) { r.err = cmp.Or(r.err, err) }

func (r *reader) arch() *arch.Arch { return r.host.Memory.Arch }

func (r *reader) bytes(addr arch.Addr, size uint64) []byte {
	if r.err != nil {
		return nil
	}
	data, err := r.host.Memory.Bytes(addr, size)
	r.fail(err)
	return data
}

// stream gives a cursor on data of unknown length.
func (r *reader) stream(addr arch.Addr) binread.Cursor {
	data, err := r.host.Memory.View(addr)
	r.fail(err)
	return binread.New(data, r.arch().Format)
}

func (r *reader) uint(addr arch.Addr, size uint64) uint64 { return r.arch().Uint(r.bytes(addr, size)) }

func (r *reader) pointer(addr arch.Addr) arch.Addr { return r.element(addr, 0) }

// element reads one of an array of pointers.
func (r *reader) element(array arch.Addr, index uint64) arch.Addr {
	word := uint64(r.arch().WordSize)
	return arch.Addr(r.uint(array+arch.Addr(index*word), word))
}

// proceed counts one turn of a loop over the target's data, and reports whether it may go on.
func (r *reader) proceed() bool {
	r.links++
	if r.links > maxEntries {
		r.fail(errEndless)
	}
	return r.err == nil
}

// each yields the structs that an array of pointers points to, without those that are null.
func (r *reader) each(array arch.Addr, count uint64, structure string) iter.Seq[record] {
	return func(yield func(record) bool) {
		for i := uint64(0); i < count && r.proceed(); i++ {
			if addr := r.element(array, i); addr != 0 && !yield(r.at(addr, structure)) {
				return
			}
		}
	}
}

// record is one of the runtime's structs.
type record struct {
	r         *reader
	addr      arch.Addr
	structure string
}

func (r *reader) at(addr arch.Addr, structure string) record { return record{r, addr, structure} }

func (r *reader) sizeOf(structure string) uint64 {
	if t := r.layout(structure); t != nil {
		return t.Size()
	}
	r.unknown(structure)
	return 0
}

func (r *reader) unknown(name string) {
	r.host.Report("This version of Mono is not fully understood: its debug information has no %s.", name)
	r.fail(fmt.Errorf("this version of Mono has no %s", name))
}

func (s record) member(path string) member {
	m := s.r.member(s.structure, path)
	if m.t == nil {
		s.r.unknown(s.structure + "." + path)
	}
	return m
}

func (s record) as(structure string) record { return s.r.at(s.addr, structure) }

func (s record) place(path string) arch.Addr { return s.addr + arch.Addr(s.member(path).offset) }

func (s record) uint(path string) uint64 {
	m := s.member(path)
	addr := s.addr + arch.Addr(m.offset)
	if m.bits == 0 {
		return s.r.uint(addr, m.size)
	}
	size, shift := (m.bitOffset+m.bits+7)/8, m.bitOffset
	if s.r.arch().BigEndian {
		shift = 8*size - m.bitOffset - m.bits
	}
	return s.r.uint(addr, size) >> shift & (1<<m.bits - 1)
}

func (s record) flag(path string) bool { return s.uint(path) != 0 }

func (s record) pointer(path string) arch.Addr { return arch.Addr(s.uint(path)) }

func (s record) follow(path, structure string) record { return s.r.at(s.pointer(path), structure) }

func (s record) text(path string) string {
	addr := s.pointer(path)
	if addr == 0 {
		return ""
	}
	if text, _, err := s.r.host.Memory.CString(addr, maxName); err == nil {
		return text
	}
	// Most names lie in the mapped file of an assembly, which a core leaves out.
	for _, file := range s.r.mapped.Get(s.r.reader().listMapped) {
		if offset := uint64(addr - file.start); offset < file.size && s.structure != "MonoImage" {
			c := binread.New(s.r.assembly(file.image).data, binread.Format{})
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

// chain yields the struct and those that follow it in a linked list.
func (s record) chain(next string) iter.Seq[record] {
	return func(yield func(record) bool) {
		for link := s; link.addr != 0 && s.r.proceed() && yield(link); link = link.follow(next, s.structure) {
		}
	}
}

// entries yields the keys and values of a GHashTable, which may be null.
func (s record) entries() iter.Seq2[arch.Addr, arch.Addr] {
	return func(yield func(key, value arch.Addr) bool) {
		if s.addr == 0 {
			return
		}
		for bucket := range s.r.each(s.pointer("table"), s.uint("table_size"), "Slot") {
			for slot := range bucket.chain("next") {
				if !yield(slot.pointer("key"), slot.pointer("value")) {
					return
				}
			}
		}
	}
}
