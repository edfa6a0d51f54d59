package ecma

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"

	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/debug/dwarf"
)

const (
	mdbMagic   = "\x14\xa6\x7f\xfd\x23\x26\xe8\x45"
	mdbVersion = 50
)

// mdb is the symbol file that Mono's own compiler writes.
type mdb struct {
	data []byte
	mdbHeader
}

type mdbHeader struct {
	_                     [8]byte
	Version, _            uint32
	ID                    [16]byte
	_                     [6]uint32
	Sources, SourcesAt, _ uint32
	Methods, MethodsAt, _ uint32
	_                     [4]uint32
	LineBase, LineRange   int32
	OpcodeBase            uint8
}

func (a *Assembly) parseMDB(data []byte) (Symbols, error) {
	m, c := &mdb{data: data}, cursorAt(data, 0)
	c.Record(&m.mdbHeader)
	switch {
	case c.Err() != nil || m.LineRange <= 0:
		return nil, errors.New("its header is damaged")
	case m.Version != mdbVersion:
		return nil, fmt.Errorf("its version is %d, not %d", m.Version, mdbVersion)
	case guidText(m.ID[:]) != a.ID():
		return nil, errOtherBuild
	}
	return m, nil
}

func (m *mdb) Method(method Token) (symbols MethodSymbols, err error) {
	entry := func(i int) binread.Cursor { return cursorAt(m.data, uint64(m.MethodsAt)+12*uint64(i)) }
	i := sort.Search(int(m.Methods&math.MaxInt32), func(i int) bool {
		c := entry(i)
		return Token(c.U32()) >= method || c.Err() != nil
	})
	c := entry(i)
	token, details, lines := Token(c.U32()), c.Uint(4), c.Uint(4)
	if i == int(m.Methods) || token != method && c.Err() == nil {
		return symbols, nil
	}
	if err = c.Err(); err == nil {
		var linesErr error
		symbols.Points, linesErr = m.points(lines)
		symbols.Locals, err = m.locals(details)
		err = cmp.Or(linesErr, err)
	}
	return symbols, err
}

func (m *mdb) file(index uint64) (dwarf.File, error) {
	c := cursorAt(m.data, uint64(m.SourcesAt)+8*(index-1)+4)
	c.SeekTo(c.Uint(4))
	file := dwarf.File{Path: string(c.CountedULEB())}
	c.Skip(16)
	if sum := c.Bytes(16); slices.Max(append([]byte{0}, sum...)) != 0 {
		file.MD5 = slices.Clone(sum)
	}
	return file, c.Err()
}

// points runs a line program, which is a subset of DWARF's.
func (m *mdb) points(at uint64) (points []Point, err error) {
	const (
		opExtended, opCopy, opAdvance, opAdvanceLine, opSetFile, opAdvanceMost = 0, 1, 2, 3, 4, 8
		endSequence, toggleHidden                                              = 1, 0x40
		hiddenLine                                                             = 0xfeefee
	)
	var offset uint32
	line, index, hidden := int32(1), uint64(1), false
	files := map[uint64]dwarf.File{}
	for c := cursorAt(m.data, at); c.More() && err == nil; {
		op := c.U8()
		switch special := int32(op) - int32(m.OpcodeBase); {
		case special >= 0:
			offset, line, op = offset+uint32(special/m.LineRange), line+m.LineBase+special%m.LineRange, opCopy
		case op == opExtended:
			extended := c.Sub(c.Uint(1))
			if op := extended.U8(); op == endSequence {
				return points, nil
			} else if op == toggleHidden {
				hidden = !hidden
			}
		case op == opAdvance:
			offset += uint32(c.ULEB())
		case op == opAdvanceLine:
			line += int32(c.ULEB())
		case op == opSetFile:
			index = c.ULEB()
		case op == opAdvanceMost:
			offset += uint32((255 - int32(m.OpcodeBase)) / m.LineRange)
		case op != opCopy:
			err = fmt.Errorf("line instruction %#x is unknown", op)
		}
		if op == opCopy && !hidden && line != hiddenLine {
			if _, known := files[index]; !known {
				files[index], err = m.file(index)
			}
			points = append(points, Point{offset, dwarf.Line{File: files[index], Number: int(line)}})
		}
	}
	return nil, cmp.Or(err, binread.ErrShort)
}

func (m *mdb) locals(at uint64) (locals []Local, err error) {
	details := cursorAt(m.data, at)
	details.ULEB() // The compile unit.
	localsAt, _, blocksAt := details.ULEB(), details.ULEB(), details.ULEB()
	if localsAt == 0 {
		return nil, details.Err()
	}
	scopes := []Local{{End: math.MaxUint32}}
	blocks := cursorAt(m.data, blocksAt)
	for count := blocks.ULEB(); blocksAt != 0 && count > 0 && blocks.More(); count-- {
		_, _, start, end := blocks.ULEB(), blocks.ULEB(), blocks.ULEB(), blocks.ULEB()
		scopes = append(scopes, Local{Start: uint32(start), End: uint32(end)})
	}
	c := cursorAt(m.data, localsAt)
	for count := c.ULEB(); count > 0 && c.Err() == nil; count-- {
		slot, name, block := c.ULEB(), c.CountedULEB(), c.ULEB()
		if block >= uint64(len(scopes)) {
			block = 0
		}
		locals = append(locals, Local{string(name), uint32(slot), scopes[block].Start, scopes[block].End})
	}
	if err := cmp.Or(blocks.Err(), c.Err()); err != nil {
		return nil, err
	}
	return locals, nil
}
