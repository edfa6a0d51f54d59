package effect

import (
	"encoding/binary"
	"iter"
	"slices"

	"cairn/engine/arch"
)

// Sweep yields the instructions of code, which lies at addr, up to and with the first that is unusable.
// Each is overwritten by the next. The processor must be one that is Analysable.
func (c Code) Sweep(addr arch.Addr, code []byte) iter.Seq2[arch.Addr, *Instruction] {
	return func(yield func(arch.Addr, *Instruction) bool) {
		decode, fresh := decoders[c.Arch].decode, new(Instruction)
		var seen *repeats
		if len(code) >= minRepeating {
			seen = &repeats{known: map[uint64]*Instruction{}}
		}
		for len(code) > 0 {
			in := seen.find(code)
			if in == nil {
				in, *fresh = fresh, Instruction{Effects: fresh.Effects[:0]}
				decode(in, c, addr, code)
				seen.add(code, in)
			}
			if !yield(addr, in) || in.Flow == Unusable {
				return
			}
			addr, code = addr+arch.Addr(in.Size), code[in.Size:]
		}
	}
}

// minRepeating is the size of code from which remembering instructions pays.
const minRepeating = 4 << 10

// repeats remembers short instructions that mean the same at any address. Most of a large function's have come before.
type repeats struct {
	sizes [1 << 12]uint8 // Of the last one that began with some three bytes.
	known map[uint64]*Instruction
}

// size gives the place for the size of an instruction that begins as word does.
func (r *repeats) size(word uint64) *uint8 { return &r.sizes[uint32(word<<8)*0x9e3779b1>>20] }

func keyOf(word uint64, size uint8) uint64 { return word<<(64-8*size) | uint64(size) }

func (r *repeats) find(code []byte) *Instruction {
	if r == nil || len(code) < 8 {
		return nil
	}
	word := binary.LittleEndian.Uint64(code)
	return r.known[keyOf(word, *r.size(word))]
}

func (r *repeats) add(code []byte, in *Instruction) {
	if r == nil || len(code) < 8 || in.Size >= 8 || in.Flow != Onward || in.relative {
		return
	}
	word, kept := binary.LittleEndian.Uint64(code), *in
	kept.Effects = slices.Clone(in.Effects)
	*r.size(word), r.known[keyOf(word, uint8(in.Size))] = uint8(in.Size), &kept
}
