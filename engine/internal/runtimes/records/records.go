// Package records reads a runtime's own structs from a target, by the names of their members.
// Each runtime says where its members lie, in whatever way it describes itself.
package records

import (
	"cmp"
	"errors"
	"iter"

	"cairn/engine/arch"
	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/capture/memory"
)

// Member is where a struct keeps one of its members.
type Member struct {
	Offset, Size uint64
	BitOffset    uint64
	Bits         uint64 // Zero unless it is a bitfield.
}

// Layouts describes the structs of one build of a runtime. Its errors name what that build lacks.
type Layouts interface {
	Member(structure, path string) (Member, error)
	SizeOf(structure string) (uint64, error)
}

// MaxLinks bounds all the loops of one Reader together.
const MaxLinks = 1 << 22

// ErrDamaged is for records that cannot be true, such as a list without an end.
var ErrDamaged = errors.New("the runtime's records are damaged")

// Reader serves one task, on one goroutine. After an error all reads give zero, so the task checks Err once, when it is done.
type Reader struct {
	Memory  *memory.Space
	Layouts Layouts
	Err     error
	links   int
}

// Fail keeps the first error.
func (r *Reader) Fail(err error) { r.Err = cmp.Or(r.Err, err) }

// Bytes gives size bytes at addr, which must not be changed.
func (r *Reader) Bytes(addr arch.Addr, size uint64) []byte {
	if r.Err != nil {
		return nil
	}
	data, err := r.Memory.Bytes(addr, size)
	r.Fail(err)
	return data
}

// Stream gives a cursor on data of unknown length.
func (r *Reader) Stream(addr arch.Addr) binread.Cursor {
	data, err := r.Memory.View(addr)
	r.Fail(err)
	return binread.New(data, r.Memory.Arch.Format)
}

// Uint reads an unsigned integer of size bytes.
func (r *Reader) Uint(addr arch.Addr, size uint64) uint64 {
	return r.Memory.Arch.Uint(r.Bytes(addr, size))
}

// Pointer reads an address.
func (r *Reader) Pointer(addr arch.Addr) arch.Addr { return r.Element(addr, 0) }

// Element reads one of an array of pointers.
func (r *Reader) Element(array arch.Addr, index uint64) arch.Addr {
	word := uint64(r.Memory.Arch.WordSize)
	return arch.Addr(r.Uint(array+arch.Addr(index*word), word))
}

// Proceed counts one turn of a loop over the target's data, and reports whether it may go on.
func (r *Reader) Proceed() bool {
	r.links++
	if r.links > MaxLinks {
		r.Fail(ErrDamaged)
	}
	return r.Err == nil
}

// Each yields the structs that an array of pointers points to, without those that are null.
func (r *Reader) Each(array arch.Addr, count uint64, structure string) iter.Seq[Record] {
	return func(yield func(Record) bool) {
		for i := uint64(0); i < count && r.Proceed(); i++ {
			if addr := r.Element(array, i); addr != 0 && !yield(r.At(addr, structure)) {
				return
			}
		}
	}
}

// SizeOf gives the size of a struct.
func (r *Reader) SizeOf(structure string) uint64 {
	size, err := r.Layouts.SizeOf(structure)
	r.Fail(err)
	return size
}

// At takes addr for a struct of that name.
func (r *Reader) At(addr arch.Addr, structure string) Record { return Record{r, addr, structure} }

// Record is one of a runtime's structs.
type Record struct {
	Reader *Reader
	Addr   arch.Addr
	Struct string
}

func (s Record) member(path string) Member {
	m, err := s.Reader.Layouts.Member(s.Struct, path)
	s.Reader.Fail(err)
	return m
}

// As takes the record for another struct at the same address.
func (s Record) As(structure string) Record { return s.Reader.At(s.Addr, structure) }

// Place gives the address of a member.
func (s Record) Place(path string) arch.Addr { return s.Addr + arch.Addr(s.member(path).Offset) }

// Uint reads a member as an unsigned integer.
func (s Record) Uint(path string) uint64 { return s.read(s.member(path)) }

// Int reads a member as a signed integer.
func (s Record) Int(path string) int64 {
	m := s.member(path)
	unused := 64 - min(cmp.Or(m.Bits, 8*m.Size), 64)
	return int64(s.read(m)<<unused) >> unused
}

func (s Record) read(m Member) uint64 {
	addr := s.Addr + arch.Addr(m.Offset)
	if m.Bits == 0 {
		return s.Reader.Uint(addr, m.Size)
	}
	size, shift := (m.BitOffset+m.Bits+7)/8, m.BitOffset
	if s.Reader.Memory.Arch.BigEndian {
		shift = 8*size - m.BitOffset - m.Bits
	}
	return s.Reader.Uint(addr, size) >> shift & (1<<m.Bits - 1)
}

// Flag reports whether a member is not zero.
func (s Record) Flag(path string) bool { return s.Uint(path) != 0 }

// Pointer reads a member as an address.
func (s Record) Pointer(path string) arch.Addr { return arch.Addr(s.Uint(path)) }

// Follow gives the struct that a member points to.
func (s Record) Follow(path, structure string) Record { return s.Reader.At(s.Pointer(path), structure) }

// Chain yields the struct and those that follow it in a linked list.
func (s Record) Chain(next string) iter.Seq[Record] {
	return func(yield func(Record) bool) {
		for link := s; link.Addr != 0 && s.Reader.Proceed() && yield(link); {
			link = link.Follow(next, s.Struct)
		}
	}
}
