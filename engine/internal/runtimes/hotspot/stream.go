package hotspot

import (
	"math/bits"

	"cairn/engine/arch"
	"cairn/engine/internal/base/binread"
)

// stream reads the numbers of up to five bytes in which the runtime packs its tables: the UNSIGNED5 of Pack200.
type stream struct {
	binread.Cursor
	excluded uint32 // From release 21 on, no byte of a number is zero.
}

// streamOf reads size bytes at addr. Its errors are its own: see [reader.done].
func (r *reader) streamOf(addr arch.Addr, size uint64) stream {
	const largest = 1 << 26
	r.require(size <= largest)
	s := stream{Cursor: binread.New(r.Bytes(addr, size), r.Memory.Arch.Format)}
	if r.release >= 21 {
		s.excluded = 1
	}
	return s
}

// done takes over a stream's error.
func (r *reader) done(s *stream) { r.require(s.Err() == nil) }

func (s *stream) uint() (sum uint32) {
	const longest, firstHigh, shift = 5, 192, 6
	for i := range longest {
		b := s.U8()
		sum += (uint32(b) - s.excluded) << (shift * i)
		if b < firstHigh {
			break
		}
	}
	if s.Err() != nil {
		return 0
	}
	return sum
}

func (s *stream) int() int32 {
	n := s.uint()
	return int32(n>>1) ^ -int32(n&1)
}

func (s *stream) long() uint64 {
	low := s.int()
	return uint64(s.int())<<32 | uint64(uint32(low))
}

// double reads one whose halves are written with their bits reversed, as most end in zeros.
func (s *stream) double() uint64 {
	high := bits.Reverse32(s.uint())
	return uint64(high)<<32 | uint64(bits.Reverse32(s.uint()))
}

// count reads the length of a list whose items take at least a byte each.
func (s *stream) count() int {
	n := int(s.uint())
	if n > s.Left() {
		s.Skip(uint64(n))
		return 0
	}
	return n
}
