package dwarf

import (
	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/image/objfile"
)

// The opcodes of a line program that change what is kept (DWARF 5, section 6.2.5).
const (
	lineExtended, lineCopy, lineAdvancePC, lineAdvanceLine, lineSetFile = 0, 1, 2, 3, 4
	lineNegateStatement, lineConstAddPC, lineFixedAdvancePC             = 6, 8, 9

	lineEndSequence, lineSetAddress = 1, 2
)

type lineProgram struct {
	code      binread.Cursor
	step      uint64
	statement bool
	lineBase  int64
	lineRange uint8
	operands  []byte // How many each standard opcode has.
}

type position struct{ file, line uint32 }

// lineRow is what a table says of one address. Optimised code has several lines there: statements
// that begin and have no code left, and last the line that the instruction itself belongs to.
type lineRow struct {
	addr            objfile.Addr
	last, statement position // statement is zero where none begins.
}

// lineRows is a decoded table: one row for each address at which the line changes.
type lineRows struct {
	sequences [][]lineRow
	index     addressIndex
}

func (t *lineRows) sequenceAt(addr objfile.Addr) []lineRow {
	if i, found := t.index.find(addr); found {
		return t.sequences[i]
	}
	return nil
}

// sequence is the state machine within one run of addresses.
type sequence struct {
	position
	addr, start objfile.Addr
	statement   bool
	started     bool
	rows        []lineRow
}

// emit follows gdb: code of no line counts to the line before it, and only a statement takes an address from one in another file.
func (s *sequence) emit() {
	if !s.started {
		s.start, s.started = s.addr, true
	}
	if s.line == 0 {
		return
	}
	if len(s.rows) == 0 || s.rows[len(s.rows)-1].addr != s.addr {
		s.rows = append(s.rows, lineRow{addr: s.addr})
	}
	switch row := &s.rows[len(s.rows)-1]; {
	case s.statement:
		row.last, row.statement = s.position, s.position
	case row.statement.line == 0 || row.last.file == s.file:
		row.last = s.position
	}
}

func (p lineProgram) run(d *Data) *lineRows {
	table := &lineRows{}
	c, special := p.code, uint8(len(p.operands)+1)
	fresh := sequence{position: position{file: 1, line: 1}, statement: p.statement}
	fresh.rows = make([]lineRow, 0, c.Left()/16) // The sequences share it, and it is seldom outgrown.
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
				if r := (Range{s.start, s.addr}); s.started && d.kept(r) {
					table.index.add(uint64(len(table.sequences)), r)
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
		case op == lineNegateStatement:
			s.statement = !s.statement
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
