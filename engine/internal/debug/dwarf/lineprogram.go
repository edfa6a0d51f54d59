package dwarf

import (
	"sort"

	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/image/objfile"
)

// The opcodes of a line program that change what is kept (DWARF 5, section 6.2.5).
const (
	lineExtended, lineCopy, lineAdvancePC, lineAdvanceLine, lineSetFile = 0, 1, 2, 3, 4
	lineConstAddPC, lineFixedAdvancePC                                  = 8, 9

	lineEndSequence, lineSetAddress = 1, 2
)

type lineProgram struct {
	code      binread.Cursor
	step      uint64
	lineBase  int64
	lineRange uint8
	operands  []byte // How many each standard opcode has.
}

type position struct{ file, line uint32 }

// lineRow gives the code from an address on its line, which is zero for code of no line. Optimised code has several rows
// at one address: statements that begin and have no code left, and last the line that the instruction itself belongs to.
type lineRow struct {
	addr objfile.Addr
	position
}

// lineMark is a row, with the offset from which the program goes on.
type lineMark struct {
	lineRow
	next uint64
}

// markSpacing is how many bytes of a program lie between two marks. A stack needs a few rows of millions, so the others are not kept.
const markSpacing = 256

// sequence is the marks in one run of addresses, from its first row on.
type sequence []lineMark

// lineIndex leads from an address into a line program.
type lineIndex struct {
	lineProgram
	specials  [256]struct{ addr, line int16 } // How far each special opcode advances.
	sequences []sequence
	index     addressIndex
}

func newLineIndex(p lineProgram, d *Data) *lineIndex {
	x := &lineIndex{lineProgram: p}
	for op := len(p.operands) + 1; op < len(x.specials) && p.lineRange > 0; op++ {
		adjusted := int16(op - len(p.operands) - 1)
		x.specials[op].addr, x.specials[op].line = adjusted/int16(p.lineRange), int16(p.lineBase)+adjusted%int16(p.lineRange)
	}
	var marks sequence
	c := p.code
	for c.More() {
		row, first := lineRow{position: position{file: 1, line: 1}}, len(marks)
		for distance := uint64(0); x.advance(&c, &row, distance); distance = markSpacing {
			marks = append(marks, lineMark{row, c.Pos()})
		}
		if own := marks[first:]; len(own) > 0 && c.Err() == nil && d.kept(Range{own[0].addr, row.addr}) {
			x.index.add(uint64(len(x.sequences)), Range{own[0].addr, row.addr})
			x.sequences = append(x.sequences, own)
		} else {
			marks = marks[:first]
		}
	}
	d.damaged("a table of lines", c.Err())
	x.index.sort()
	return x
}

// advance runs the program to its first row that lies more than a distance on. It is false where the sequence ends before that.
func (x *lineIndex) advance(c *binread.Cursor, row *lineRow, distance uint64) bool {
	for until := c.Pos() + distance; c.Err() == nil; {
		switch op := c.U8(); {
		case int(op) > len(x.operands) || op == lineCopy:
			row.addr += objfile.Addr(x.step * uint64(x.specials[op].addr))
			row.line += uint32(x.specials[op].line)
			if c.Pos() > until {
				return true
			}
		case op == lineExtended:
			switch operands := c.CountedULEB(); {
			case len(operands) == 0:
			case operands[0] == lineSetAddress:
				row.addr = objfile.Addr(c.Format.Uint(operands[1:]))
			case operands[0] == lineEndSequence:
				return false
			}
		case op == lineAdvancePC:
			row.addr += objfile.Addr(x.step * c.ULEB())
		case op == lineAdvanceLine:
			row.line += uint32(c.SLEB())
		case op == lineSetFile:
			row.file = uint32(c.ULEB())
		case op == lineConstAddPC:
			row.addr += objfile.Addr(x.step * uint64(x.specials[255].addr))
		case op == lineFixedAdvancePC:
			row.addr += objfile.Addr(c.U16())
		default:
			for range x.operands[op-1] {
				c.ULEB()
			}
		}
	}
	return false
}

// rowsAt gives those of a sequence's rows that begin where the line of addr does.
func (x *lineIndex) rowsAt(marks sequence, addr objfile.Addr) []lineRow {
	addr = max(addr, marks[0].addr)
	last := max(sort.Search(len(marks), func(i int) bool { return marks[i].addr > addr })-1, 0)
	// Rows at the address of that mark may come before it.
	from := marks[max(sort.Search(last, func(i int) bool { return marks[i].addr >= marks[last].addr })-1, 0)]
	c, rows := x.code, []lineRow{from.lineRow}
	c.SeekTo(from.next)
	for row := from.lineRow; x.advance(&c, &row, 0) && row.addr <= addr; {
		if previous := rows[len(rows)-1]; row.addr != previous.addr {
			rows = append(rows[:0], row)
		} else if row != previous {
			rows = append(rows, row)
		}
	}
	return rows
}
