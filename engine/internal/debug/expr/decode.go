package expr

import (
	"errors"
	"fmt"

	"cairn/engine/arch"
	"cairn/engine/internal/base/binread"
)

type opcode uint8

// The operations of DWARF 5, table 7.9, then GNU's.
const (
	opAddr, opDeref                                    opcode = 0x03, 0x06
	opConst1u, opConst8s, opConstu, opConsts           opcode = 0x08, 0x0f, 0x10, 0x11
	opDup, opDrop, opOver, opPick, opSwap, opRot       opcode = 0x12, 0x13, 0x14, 0x15, 0x16, 0x17
	opXderef, opAbs, opAnd, opDiv, opMinus, opMod      opcode = 0x18, 0x19, 0x1a, 0x1b, 0x1c, 0x1d
	opMul, opNeg, opNot, opOr, opPlus, opPlusUconst    opcode = 0x1e, 0x1f, 0x20, 0x21, 0x22, 0x23
	opShl, opShr, opShra, opXor, opBra, opSkip         opcode = 0x24, 0x25, 0x26, 0x27, 0x28, 0x2f
	opEq, opGe, opGt, opLe, opLt, opNe                 opcode = 0x29, 0x2a, 0x2b, 0x2c, 0x2d, 0x2e
	opLit0, opReg0, opBreg0, opRegx, opFbreg, opBregx  opcode = 0x30, 0x50, 0x70, 0x90, 0x91, 0x92
	opPiece, opDerefSize, opXderefSize, opNop          opcode = 0x93, 0x94, 0x95, 0x96
	opPushObjectAddress, opCall2, opCall4, opCallRef   opcode = 0x97, 0x98, 0x99, 0x9a
	opFormTLSAddress, opCallFrameCFA, opBitPiece       opcode = 0x9b, 0x9c, 0x9d
	opImplicitValue, opStackValue, opImplicitPointer   opcode = 0x9e, 0x9f, 0xa0
	opAddrx, opConstx, opEntryValue, opConstType       opcode = 0xa1, 0xa2, 0xa3, 0xa4
	opRegvalType, opDerefType, opXderefType            opcode = 0xa5, 0xa6, 0xa7
	opConvert, opReinterpret                           opcode = 0xa8, 0xa9
	opGNUUninit, opGNUParameterRef, opGNUVariableValue opcode = 0xf0, 0xfa, 0xfd
)

// standardOf maps the GNU operations that DWARF 5 adopted to their new codes.
var standardOf = [256]opcode{
	0xe0: opFormTLSAddress, 0xf2: opImplicitPointer, 0xf3: opEntryValue, 0xf4: opConstType, 0xf5: opRegvalType,
	0xf6: opDerefType, 0xf7: opConvert, 0xf9: opReinterpret, 0xfb: opAddrx, 0xfc: opConstx,
}

var errNoUnit = errors.New("an unwind rule uses an operation that needs debug information")

// operation is a decoded operation. Those that differ only in how their operands are stored share one code.
type operation struct {
	code  opcode
	a, b  uint64
	block []byte
}

type decoder struct {
	binread.Cursor
	unit Unit
}

func newDecoder(p Program, a *arch.Arch) decoder {
	return decoder{binread.New(p.Code, a.Format), p.Unit}
}

func (d *decoder) next() operation {
	code := opcode(d.U8())
	if standardOf[code] != 0 {
		code = standardOf[code]
	}
	switch {
	case code >= opLit0 && code < opReg0:
		return operation{code: opConstu, a: uint64(code - opLit0)}
	case code >= opReg0 && code < opBreg0:
		return operation{code: opRegx, a: uint64(code - opReg0)}
	case code >= opBreg0 && code < opRegx:
		return operation{code: opBregx, a: uint64(code - opBreg0), b: uint64(d.SLEB())}
	case code >= opConst1u && code <= opConst8s:
		size := 1 << ((code - opConst1u) / 2)
		if code&1 == 1 {
			return operation{code: opConstu, a: uint64(d.Int(size))}
		}
		return operation{code: opConstu, a: d.Uint(size)}
	}
	return d.operands(code)
}

func (d *decoder) operands(code opcode) operation {
	switch code {
	case opAddr:
		return operation{code: code, a: d.Word()}
	case opAddrx:
		return operation{code: opAddr, a: d.indexed()}
	case opConstx:
		return operation{code: opConstu, a: d.indexed()}
	case opConsts:
		return operation{code: opConstu, a: uint64(d.SLEB())}
	case opConstu, opPlusUconst, opRegx, opConvert, opReinterpret:
		return operation{code: code, a: d.ULEB()}
	case opFbreg:
		return operation{code: code, a: uint64(d.SLEB())}
	case opBregx:
		return operation{code: code, a: d.ULEB(), b: uint64(d.SLEB())}
	case opPiece:
		return operation{code: opBitPiece, a: 8 * d.ULEB()}
	case opBitPiece, opRegvalType:
		return operation{code: code, a: d.ULEB(), b: d.ULEB()}
	case opDup:
		return operation{code: opPick}
	case opOver:
		return operation{code: opPick, a: 1}
	case opPick:
		return operation{code: code, a: d.Uint(1)}
	case opDeref, opDerefSize, opDerefType:
		return d.deref(opDerefType, code == opDeref, code == opDerefType)
	case opXderef, opXderefSize, opXderefType:
		return d.deref(opXderefType, code == opXderef, code == opXderefType)
	case opBra, opSkip:
		return operation{code: code, a: uint64(d.Int(2))}
	case opCall2:
		return operation{code: opCall4, a: d.Uint(2)}
	case opCall4, opGNUParameterRef:
		return operation{code: code, a: d.Uint(4)}
	case opCallRef, opGNUVariableValue:
		return operation{code: code, a: d.reference()}
	case opImplicitPointer:
		return operation{code: code, a: d.reference(), b: uint64(d.SLEB())}
	case opImplicitValue, opEntryValue:
		return operation{code: code, block: d.CountedULEB()}
	case opConstType:
		return operation{code: code, b: d.ULEB(), block: d.Counted(1)}
	case opNop, opGNUUninit, opPushObjectAddress, opFormTLSAddress, opCallFrameCFA, opStackValue:
	default:
		if code < opDrop || code > opNe {
			d.Fail(fmt.Errorf("DWARF operation %#x is unknown", uint8(code)))
		}
	}
	return operation{code: code}
}

// deref gives every read of memory a size, in a, and a type, in b.
func (d *decoder) deref(code opcode, word, typed bool) operation {
	op := operation{code: code, a: uint64(d.WordSize)}
	if !word {
		op.a = d.Uint(1)
	}
	if typed {
		op.b = d.ULEB()
	}
	return op
}

func (d *decoder) reference() uint64 {
	if d.unit == nil {
		d.Fail(errNoUnit)
		return 0
	}
	return d.Uint(d.unit.ReferenceSize())
}

func (d *decoder) indexed() uint64 {
	if d.unit == nil {
		d.Fail(errNoUnit)
		return 0
	}
	value, err := d.unit.IndexedAddress(d.ULEB())
	if err != nil {
		d.Fail(err)
	}
	return value
}
