package dwarf

import (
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

// lineRows is a decoded table.
type lineRows struct {
	sequences [][]lineRow
	index     addressIndex
}

// sequence is the state machine within one run of addresses.
type sequence struct {
	lineRow
	rows []lineRow
}

func (s *sequence) emit() {
	if len(s.rows) == 0 || s.rows[len(s.rows)-1] != s.lineRow {
		s.rows = append(s.rows, s.lineRow)
	}
}

func (p lineProgram) run(d *Data) *lineRows {
	table := &lineRows{}
	c, special := p.code, uint8(len(p.operands)+1)
	fresh := sequence{lineRow: lineRow{position: position{file: 1, line: 1}}}
	fresh.rows = make([]lineRow, 0, c.Left()/8) // The sequences share it, and it is seldom outgrown.
	for s := fresh; c.More(); {
		switch op := c.U8(); {
		case op >= special:
			s.addr += objfile.Addr(p.step * uint64((op-special)/p.lineRange))
			s.line += uint32(p.lineBase + int64((op-special)%p.lineRange))
			s.emit()
		case op == lineExtended:
			switch operands := c.Sub(c.ULEB()); operands.U8() {
			case lineSetAddress:
				s.addr = objfile.Addr(operands.Uint(operands.Left()))
			case lineEndSequence:
				if len(s.rows) > 0 && d.kept(Range{s.rows[0].addr, s.addr}) {
					table.index.add(uint64(len(table.sequences)), Range{s.rows[0].addr, s.addr})
					table.sequences = append(table.sequences, s.rows)
					s.rows = s.rows[len(s.rows):]
				}
				fresh.rows = s.rows[:0]
				s = fresh
			}
		case op == lineCopy:
			s.emit()
		case op == lineAdvancePC:
			s.addr += objfile.Addr(p.step * c.ULEB())
		case op == lineAdvanceLine:
			s.line += uint32(c.SLEB())
		case op == lineSetFile:
			s.file = uint32(c.ULEB())
		case op == lineConstAddPC:
			s.addr += objfile.Addr(p.step * uint64((255-special)/p.lineRange))
		case op == lineFixedAdvancePC:
			s.addr += objfile.Addr(c.U16())
		default:
			for range p.operands[op-1] {
				c.ULEB()
			}
		}
	}
	d.damaged("a table of lines", c.Err())
	table.index.sort()
	return table
}
