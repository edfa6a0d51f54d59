package jit

import (
	"cmp"
	"debug/elf"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"cairn/engine/arch"
	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/code/cfi"
	"cairn/engine/internal/debug/dwarf"
)

// The kinds of record: the kernel's tools/perf/Documentation/jitdump-specification.txt.
const (
	codeLoad = iota
	codeMove
	debugInfo
	_ // The dump is closed.
	unwindingInfo
)

// load is what a dump says of a piece of code besides its name.
type load struct {
	start  arch.Addr // Where it was first put, which its lines refer to.
	lines  binread.Cursor
	frames binread.Cursor
	byV8   bool
}

// parseDump gives nil for data that is no jitdump.
func parseDump(data []byte, a *arch.Arch) (*Log, error) {
	const magic, v8Padding, recordHeader = 0x4a695444, 0xdeadbeef, 16
	c := binread.New(data, a.Format)
	if c.U32() != magic {
		return nil, nil
	}
	_, headerSize, machine, padding := c.U32(), c.Uint(4), elf.Machine(c.U32()), c.U32()
	c.SeekTo(headerSize)
	if c.Err() != nil {
		return nil, errors.New("it is cut short within its header")
	}
	if machine != a.Machine {
		return nil, fmt.Errorf("it belongs to another process, on %v", machine)
	}
	log := &Log{}
	// Lines and unwind tables come before the code that they describe.
	var frames binread.Cursor
	lines, loaded := map[arch.Addr]binread.Cursor{}, map[uint64]record{}
	for c.More() {
		at, kind, size, _ := c.Pos(), c.U32(), c.Uint(4), c.U64()
		body := c.Sub(size - recordHeader)
		switch kind {
		case codeLoad:
			body.Skip(16) // The process, the thread and the virtual address.
			start, size, index := arch.Addr(body.U64()), arch.Addr(body.U64()), body.U64()
			r := record{start: start, end: start + size, name: body.CBytes(), load: &load{start, lines[start], frames, padding == v8Padding}}
			delete(lines, start)
			if body.Err() == nil {
				loaded[index] = r
				log.add(r)
			}
			frames = binread.Cursor{}
		case codeMove:
			body.Skip(16)
			from, to, size, index := arch.Addr(body.U64()), arch.Addr(body.U64()), arch.Addr(body.U64()), body.U64()
			if r := loaded[index]; body.Err() == nil {
				r.start, r.end = to, to+size
				log.add(record{start: from, end: from + size})
				log.add(r)
			}
		case debugInfo:
			start := arch.Addr(body.U64())
			lines[start] = body
		case unwindingInfo:
			size, indexSize, _ := body.U64(), body.U64(), body.U64()
			frames = body.Sub(size - indexSize)
		}
		if body.Err() != nil && log.Damage == nil {
			log.Damage = fmt.Errorf("%w or damaged at byte %d", errCut, at)
		}
	}
	return log, nil
}

func (l *load) describe(m *Method, name string) {
	// For code that it has not optimised, V8 writes offsets in the bytecode as if they were addresses.
	if _, tier, _ := strings.Cut(name, ":"); !l.byV8 || strings.HasPrefix(tier, "*") || strings.HasPrefix(tier, "+") {
		m.Positions = sync.OnceValue(func() []Position { return l.positions(m) })
	}
	// The table is written as if it followed the code, on the next multiple of eight bytes.
	table := cfi.Table{Format: l.frames.Format, Data: l.frames.Rest(), Addr: m.Start + (m.End-m.Start+7)&^7}
	if fde, _ := table.Find(m.Start); fde != nil {
		m.States = fde.Rows()
	}
}

// positions gives the lines of the code, or none if they are damaged.
func (l *load) positions(m *Method) (positions []Position) {
	const fixedPart, elfHeader = 16, 0x40
	c, file := l.lines, m.File
	count := c.U64()
	// Node 20 writes the name of a script from memory that it has freed. Its length is right, and the method has it too.
	nameSize := uint64(len(file) + 1)
	oneScript := l.byV8 && uint64(c.Left())-count*(fixedPart+nameSize) < 8
	for ; count > 0 && c.Err() == nil; count-- {
		addr, line, _ := arch.Addr(c.U64())-l.start+m.Start, int32(c.U32()), c.U32()
		if oneScript {
			c.Skip(nameSize)
		} else if name := c.CBytes(); string(name) != "\xff" && string(name) != file { // The first means the same file again.
			file = string(name)
		}
		if addr < m.Start || addr > m.End+elfHeader || c.Err() != nil {
			return nil
		}
		positions = append(positions, Position{addr, NoOffset, dwarf.Line{File: dwarf.File{Path: file}, Number: int(line)}})
	}
	slices.SortStableFunc(positions, func(a, b Position) int { return cmp.Compare(a.Addr, b.Addr) })
	// V8 and LLVM add the size of the ELF header that perf once put before the code.
	if l.byV8 || len(positions) > 0 && positions[0].Addr == m.Start+elfHeader {
		for i := range positions {
			positions[i].Addr -= elfHeader
		}
	}
	return positions
}
