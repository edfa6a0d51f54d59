package expr

import (
	"cmp"
	"errors"
	"math/big"

	"cairn/engine/arch"
	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/base/number"
)

// Class is how a value's bits are read.
type Class uint8

// The classes of base type. A generic value is as wide as an address, and each operation picks its sign.
const (
	Generic Class = iota
	Signed
	Unsigned
	Float
)

// Type is the type of a value on the stack.
type Type struct {
	Size   int
	Class  Class
	Format number.Float
}

// Value is an entry of the stack.
type Value struct {
	number.Bits
	Type Type
}

var (
	errDivision = errors.New("a DWARF expression divides by zero")
	errFloat    = errors.New("a DWARF expression computes with a floating-point value that is not an ordinary number")
)

func isFloat(register *arch.Register) bool { return register != nil && register.Float }

// FromRegister gives the bytes of a value of type t out of a register's contents.
func FromRegister(a *arch.Arch, reg arch.Reg, contents []byte, t Type) ([]byte, error) {
	const x87Size = 10
	switch {
	case len(contents) == x87Size && t.Class == Float && t.Format != number.Extended:
		return t.Format.Encode(number.Extended.Decode(number.Read(contents, a.Format))).Bytes(t.Size, a.Format), nil
	case len(contents) == x87Size && t.Size > x87Size && t.Size <= 16:
		return number.Read(contents, a.Format).Bytes(t.Size, a.Format), nil
	case t.Size > len(contents):
		return nil, errors.New("it is wider than what is recorded of " + a.RegisterName(reg))
	case a.BigEndian && !isFloat(a.Register(reg)): // s390x keeps short floats on the left, short integers on the right.
		return contents[len(contents)-t.Size:], nil
	}
	return contents[:t.Size], nil
}

func (m *machine) unary(code opcode, v Value) {
	zero := Value{Type: v.Type}
	switch {
	case code == opNot:
		m.push(Value{number.Bits{Low: ^v.Low, High: ^v.High}, v.Type})
	case v.Type.Class == Float && code == opNeg:
		m.pushFloat(new(big.Float).Neg(m.float(v)), v.Type)
	case v.Type.Class == Float:
		m.pushFloat(new(big.Float).Abs(m.float(v)), v.Type)
	case code == opNeg || m.compare(v, zero) < 0:
		m.binary(opMinus, zero, v)
	default:
		m.push(v)
	}
}

func (m *machine) binary(code opcode, left, right Value) {
	switch {
	case code >= opEq && code <= opNe:
		order := m.compare(left, right)
		holds := [...]bool{order == 0, order >= 0, order > 0, order <= 0, order < 0, order != 0}[code-opEq]
		m.pushWord(0)
		if holds {
			m.stack[len(m.stack)-1].Low = 1
		}
	case left.Type.Class == Float && (code == opPlus || code == opMinus || code == opMul || code == opDiv):
		m.pushFloat(number.OperateFloat(operators[code], m.float(left), m.float(right)), left.Type)
	case left.Type.Class == Float:
		m.fail(errors.New("a DWARF expression applies an operation for whole numbers to a floating-point value"))
	case (code == opDiv || code == opMod) && right.Bits == number.Bits{}:
		m.fail(errDivision)
	case code == opPlus && left.Type.Size <= 8: // Address arithmetic, which is nearly all, needs no allocation.
		m.push(Value{number.Bits{Low: left.Low + right.Low}, left.Type})
	default:
		m.push(Value{number.FromInt(integerArithmetic(code, left, right)), left.Type})
	}
}

func integerArithmetic(code opcode, left, right Value) *big.Int {
	signed := code == opShra || (code != opShr && left.Type.Class == Signed) || (code == opDiv && left.Type.Class == Generic)
	return number.Operate(operators[code], left.Int(8*left.Type.Size, signed), right.Int(8*right.Type.Size, signed))
}

var operators = [...]string{opPlus: "+", opMinus: "-", opMul: "*", opDiv: "/", opMod: "%", opAnd: "&", opOr: "|", opXor: "^", opShl: "<<", opShr: ">>", opShra: ">>"}

func (m *machine) compare(left, right Value) int {
	width, signed := 8*left.Type.Size, left.Type.Class != Unsigned
	switch {
	case left.Type.Class == Float:
		return m.float(left).Cmp(m.float(right))
	case width <= 64 && signed:
		return cmp.Compare(binread.SignExtend(left.Low, width), binread.SignExtend(right.Low, width))
	}
	return left.Int(width, signed).Cmp(right.Int(width, signed))
}

func (m *machine) convert(v Value, to Type) {
	if to.Class == Float {
		m.pushFloat(m.float(v), to)
		return
	}
	whole, _ := m.float(v).Int(nil)
	m.push(Value{number.FromInt(whole), to})
}

// float gives any finite value exactly.
func (m *machine) float(v Value) *big.Float {
	if v.Type.Class != Float {
		return new(big.Float).SetInt(v.Int(8*v.Type.Size, v.Type.Class == Signed))
	}
	value := v.Type.Format.Decode(v.Bits)
	if value == nil || value.IsInf() {
		m.fail(errFloat)
		return new(big.Float)
	}
	return value
}

func (m *machine) pushFloat(value *big.Float, t Type) {
	m.push(Value{t.Format.Encode(value), t})
}
