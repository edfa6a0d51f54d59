package cfi

import (
	"errors"
	"fmt"
	"iter"

	"cairn/engine/arch"
	"cairn/engine/internal/base/binread"
)

// The call frame instructions: DWARF 5, section 7.24, and the GNU extensions.
const (
	opNop = iota
	opSetLoc
	opAdvanceLoc1
	opAdvanceLoc2
	opAdvanceLoc4
	opOffsetExtended
	opRestoreExtended
	opUndefined
	opSameValue
	opRegister
	opRememberState
	opRestoreState
	opDefCFA
	opDefCFARegister
	opDefCFAOffset
	opDefCFAExpression
	opExpression
	opOffsetExtendedSF
	opDefCFASF
	opDefCFAOffsetSF
	opValOffset
	opValOffsetSF
	opValExpression

	opToEpilogue             = 0x1c
	opNegateRAStateWithPC    = 0x2c
	opNegateRAState          = 0x2d
	opArgsSize               = 0x2e
	opNegativeOffsetExtended = 0x2f

	// These have an operand in their low six bits.
	opAdvanceLoc = 0x40
	opOffset     = 0x80
	opRestore    = 0xc0
)

const (
	maxRules      = 256  // More registers than any architecture has.
	maxRemembered = 1024 // Compilers nest one or two.
)

// machine runs call frame instructions.
type machine struct {
	fde        *FDE
	row        Row
	initial    Row // As the CIE leaves it.
	remembered []Row
}

// Rows yields the rows in order. After damaged instructions it yields an error, and ends.
func (f *FDE) Rows() iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		m := machine{fde: f, row: Row{Start: f.Start, Return: f.CIE.Return}}
		for _, code := range [][]byte{f.CIE.Instructions, f.Instructions} {
			m.initial = m.row
			c := binread.New(code, f.CIE.Format)
			for c.More() && m.row.Start < f.End {
				if next := m.run(&c); next > m.row.Start && c.Err() == nil {
					m.row.End = min(next, f.End)
					if !yield(m.row, nil) {
						return
					}
					m.row.Start = next
				}
			}
			if c.Err() != nil {
				yield(Row{}, fmt.Errorf("the unwind table for %v is damaged: %w", f.Start, c.Err()))
				return
			}
		}
		m.row.End = f.End
		if m.row.Start < f.End {
			yield(m.row, nil)
		}
	}
}

// run runs one instruction, and gives the address from which the next ones apply.
func (m *machine) run(c *binread.Cursor) arch.Addr {
	cie, row := m.fde.CIE, &m.row
	op, operand := c.U8(), uint8(0)
	if op >= opAdvanceLoc {
		op, operand = op&0xc0, op&0x3f
	}
	switch op {
	case opAdvanceLoc:
		return row.Start + arch.Addr(uint64(operand)*cie.CodeAlign)
	case opAdvanceLoc1, opAdvanceLoc2, opAdvanceLoc4:
		return row.Start + arch.Addr(c.Uint(1<<(op-opAdvanceLoc1))*cie.CodeAlign)
	case opSetLoc:
		return m.fde.pointers.read(c, cie.encoding)
	case opToEpilogue:
		if m.fde.Epilogue == 0 {
			c.Fail(errors.New("it refers to an epilogue that is not recorded"))
		}
		return m.fde.Epilogue
	case opOffset:
		row.Save(arch.Reg(operand), int64(c.ULEB())*cie.DataAlign)
	case opRestore:
		m.restore(arch.Reg(operand))
	case opRestoreExtended:
		m.restore(register(c))
	case opRememberState:
		m.remembered = append(m.remembered, *row)
	case opRestoreState:
		last := len(m.remembered) - 1
		if last < 0 {
			c.Fail(errors.New("it restores a state that was not remembered"))
			break
		}
		row.CFA, row.Rules, m.remembered = m.remembered[last].CFA, m.remembered[last].Rules, m.remembered[:last]
	case opDefCFA, opDefCFASF, opDefCFARegister, opDefCFAOffset, opDefCFAOffsetSF, opDefCFAExpression:
		m.defineCFA(op, c)
	case opArgsSize:
		c.ULEB()
	case opNop, opNegateRAState, opNegateRAStateWithPC: // Signatures are stripped from every return address.
	default:
		row.Set(m.rule(op, c))
	}
	if len(row.Rules) > maxRules || len(m.remembered) > maxRemembered {
		c.Fail(errors.New("it holds too many rules"))
	}
	return row.Start
}

func register(c *binread.Cursor) arch.Reg { return arch.Reg(min(c.ULEB(), uint64(CFA-1))) }

func (m *machine) restore(reg arch.Reg) {
	if rule, found := m.initial.Rule(reg); found {
		m.row.Set(rule)
	} else {
		m.row.unset(reg)
	}
}

func (m *machine) defineCFA(op uint8, c *binread.Cursor) {
	cfa := &m.row.CFA
	if op == opDefCFAExpression {
		cfa.Kind, cfa.Code = IsExpression, c.CountedULEB() // Hand-written code counts on the offset staying.
		return
	}
	if op == opDefCFA || op == opDefCFASF || op == opDefCFARegister {
		cfa.Kind, cfa.Base, cfa.Code = Is, register(c), nil
	}
	switch op {
	case opDefCFA, opDefCFAOffset:
		cfa.Offset = int64(c.ULEB())
	case opDefCFASF, opDefCFAOffsetSF:
		cfa.Offset = c.SLEB() * m.fde.CIE.DataAlign
	}
}

// rule reads an instruction that gives one register a rule.
func (m *machine) rule(op uint8, c *binread.Cursor) Rule {
	rule, align := Rule{Reg: register(c), Base: CFA}, m.fde.CIE.DataAlign
	switch op {
	case opUndefined:
	case opSameValue:
		rule.Kind = Same
	case opRegister:
		rule.Kind, rule.Base = Is, register(c)
	case opOffsetExtended:
		rule.Kind, rule.Offset = At, int64(c.ULEB())*align
	case opOffsetExtendedSF:
		rule.Kind, rule.Offset = At, c.SLEB()*align
	case opNegativeOffsetExtended:
		rule.Kind, rule.Offset = At, -int64(c.ULEB())*align
	case opValOffset:
		rule.Kind, rule.Offset = Is, int64(c.ULEB())*align
	case opValOffsetSF:
		rule.Kind, rule.Offset = Is, c.SLEB()*align
	case opExpression:
		rule.Kind, rule.Code = AtExpression, c.CountedULEB()
	case opValExpression:
		rule.Kind, rule.Code = IsExpression, c.CountedULEB()
	default:
		c.Fail(fmt.Errorf("instruction %#x is unknown", op))
	}
	return rule
}
