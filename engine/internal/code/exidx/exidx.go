// Package exidx reads .ARM.exidx, the unwind tables of 32-bit Arm (the EHABI), as rows of call frame information.
// They describe a function's body only: not its prologue or epilogue.
package exidx

import (
	"errors"
	"fmt"
	"slices"
	"sort"

	"cairn/engine/arch"
	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/code/cfi"
)

const (
	entrySize  = 8
	cantUnwind = 1
	compact    = 1 << 31
)

// Table is a module's index.
type Table struct {
	Data   []byte
	Addr   arch.Addr
	Loaded func(arch.Addr) []byte // The module's bytes from an address on, for .ARM.extab.
}

// Entry describes one function, or several neighbours that the linker merged.
type Entry struct {
	Row               cfi.Row
	Personality, LSDA arch.Addr
}

// relative decodes a 31-bit offset from the word's own address.
func relative(word uint32, at arch.Addr) arch.Addr {
	return arch.Addr(uint32(at.Add(binread.SignExtend(uint64(word), 31))))
}

func (t Table) word(offset int) uint32 { return uint32(arch.ARM.Uint(t.Data[offset:][:4])) }

func (t Table) start(i int) arch.Addr {
	return relative(t.word(i*entrySize), t.Addr.Add(int64(i*entrySize)))
}

// Find gives the entry that covers addr, or nil.
func (t Table) Find(addr arch.Addr) (*Entry, error) {
	count := len(t.Data) / entrySize
	i := sort.Search(count, func(i int) bool { return t.start(i) > addr }) - 1
	if i < 0 || t.word(i*entrySize+4) == cantUnwind {
		return nil, nil
	}
	e := &Entry{Row: cfi.Row{Start: t.start(i), Return: arch.ARM.Return}}
	e.Row.End = e.Row.Start.Add(int64(len(t.Loaded(e.Row.Start))))
	if i+1 < count {
		e.Row.End = t.start(i + 1)
	}
	data, at := t.Data[i*entrySize+4:][:4], t.Addr.Add(int64(i*entrySize+4))
	if word := t.word(i*entrySize + 4); word&compact == 0 {
		at = relative(word, at)
		data = t.Loaded(at)
	}
	code, err := e.instructions(data, at)
	if err == nil {
		err = run(&e.Row, code)
	}
	if err != nil {
		return nil, fmt.Errorf("the Arm unwind table for %v cannot be used: %w", addr, err)
	}
	return e, nil
}

// instructions unpacks the bytes of an entry's program, which fill its words from the top.
func (e *Entry) instructions(data []byte, at arch.Addr) ([]byte, error) {
	c := binread.New(data, arch.ARM.Format)
	word := c.U32()
	more, header := uint32(0), 1
	switch {
	case word&compact == 0: // The personalities of gcc and clang put the same program first in their data.
		e.Personality, word = relative(word, at), c.U32()
		more = word >> 24
	case word>>24 == 0x81, word>>24 == 0x82:
		more, header = word>>16&0xff, 2
	case word>>24 != 0x80:
		return nil, fmt.Errorf("personality %d is unknown", word>>24&0x7f)
	}
	bigEndian := binread.Format{BigEndian: true}.Order()
	code := bigEndian.AppendUint32(nil, word)[header:]
	for range more {
		code = bigEndian.AppendUint32(code, c.U32())
	}
	if e.Personality != 0 {
		e.LSDA = at + arch.Addr(c.Pos())
	}
	return code, c.Err()
}

// frame follows the virtual stack pointer, which is base plus offset.
type frame struct {
	base   arch.Reg
	offset int64
	rules  []cfi.Rule
}

func (f *frame) pop(reg arch.Reg) {
	f.rules = append(f.rules, cfi.Rule{Reg: reg, Kind: cfi.At, Base: f.base, Offset: f.offset})
	f.offset += 4
}

func (f *frame) popMask(first arch.Reg, mask uint16) {
	for reg := first; mask != 0; reg, mask = reg+1, mask>>1 {
		if mask&1 != 0 {
			f.pop(reg)
		}
	}
}

// popDoubles pops VFP registers from d(first) on, as the pairs of single ones that the lower sixteen are.
func (f *frame) popDoubles(first, extra uint8, padding int64) {
	const s0 = 64
	for half := 2 * arch.Reg(first); half <= 2*arch.Reg(first+extra)+1; half++ {
		if half < 32 {
			f.pop(s0 + half)
		} else {
			f.offset += 4
		}
	}
	f.offset += padding
}

// run follows "Frame unwinding instructions" in the EHABI.
func run(row *cfi.Row, code []byte) error {
	const finish = 0xb0
	a := arch.ARM
	f, c := frame{base: a.SP}, binread.New(code, a.Format)
	for c.More() && c.Rest()[0] != finish {
		switch op := c.U8(); {
		case op < 0x40:
			f.offset += int64(op)<<2 + 4
		case op < 0x80:
			f.offset -= int64(op&0x3f)<<2 + 4
		case op < 0x90:
			mask := uint16(op&15)<<8 | uint16(c.U8())
			f.popMask(4, mask)
			if mask == 0 {
				return errors.New("it refuses to unwind")
			}
		case op < 0xa0 && op != 0x9d && op != 0x9f:
			f.base, f.offset = arch.Reg(op&15), 0
			if f.restores(f.base) {
				return errors.New("it takes the stack pointer from a register that it has restored")
			}
		case op&0xf0 == 0xa0:
			f.popMask(4, 2<<(op&7)-1|uint16(op&8)<<7)
		case op == 0xb1:
			f.popMask(0, uint16(c.U8()&15))
		case op == 0xb2:
			f.offset += 0x204 + int64(c.ULEB()<<2)
		case op == 0xb3:
			span := c.U8()
			f.popDoubles(span>>4, span&15, 4)
		case op == 0xc8, op == 0xc9:
			span := c.U8()
			f.popDoubles(16*(0xc9-op)+span>>4, span&15, 0)
		case op&0xf8 == 0xb8:
			f.popDoubles(8, op&7, 4)
		case op&0xf8 == 0xd0:
			f.popDoubles(8, op&7, 0)
		default:
			return fmt.Errorf("instruction %#x is unknown", op)
		}
	}
	row.CFA = cfi.Rule{Kind: cfi.Is, Base: f.base, Offset: f.offset}
	for _, rule := range f.rules {
		if rule.Base == f.base {
			rule.Base, rule.Offset = cfi.CFA, rule.Offset-f.offset
		}
		row.Set(rule)
	}
	if f.restores(a.PC) {
		row.Return = a.PC
	}
	return c.Err()
}

func (f *frame) restores(reg arch.Reg) bool {
	return slices.ContainsFunc(f.rules, func(rule cfi.Rule) bool { return rule.Reg == reg })
}
