package eval

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"

	"cairn/engine/internal/base/number"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/values/pretty"
	"cairn/engine/internal/values/value"
)

// maxCompared is the longest string that is compared.
const maxCompared = 1 << 20

// operand is a scalar that has been read.
type operand struct {
	t     *dwarf.Type
	whole *big.Int   // Nil unless it is a whole number or a pointer.
	float *big.Float // Its exact value in any case; nil for a NaN.
}

func (o operand) isPointer() bool { return o.t.Plain().Kind == dwarf.Pointer }

func (o operand) isTrue() bool { return o.float == nil || o.float.Sign() != 0 }

func (p *parser) integer(n *big.Int, t *dwarf.Type) value.Value {
	return p.Computed(t, number.FromInt(n))
}

func (p *parser) float(f *big.Float, t *dwarf.Type) value.Value {
	return p.Computed(t, t.Plain().Format.Encode(f))
}

func (p *parser) boolean(holds bool) value.Value {
	if holds {
		return p.integer(big.NewInt(1), boolType)
	}
	return p.integer(new(big.Int), boolType)
}

// read gives a scalar, looking through references and such wrappers as std::atomic. An array stands for its address.
func (p *parser) read(v value.Value) (operand, error) {
	if inner, view := pretty.Unwrapped(v); view.Shape == pretty.Scalar || view.Shape == pretty.Pointer {
		v = inner
	}
	switch v = v.Referent(); v.Type.Plain().Kind {
	case dwarf.Array:
		v = p.addressOf(v.Complete().Index(0))
	case dwarf.Procedure:
		v = p.addressOf(v)
	}
	bits, err := v.Bits()
	switch t := v.Type.Plain(); {
	case err != nil:
		return operand{}, err
	case t.Kind == dwarf.Float:
		return operand{t: v.Type, float: t.Format.Decode(bits)}, nil
	case t.Kind == dwarf.Bool, t.Kind == dwarf.Integer, t.Kind == dwarf.Character, t.Kind == dwarf.Enum, t.Kind == dwarf.Pointer:
		whole := bits.Int(8*int(min(t.Size(), 16)), t.Signed)
		return operand{v.Type, whole, new(big.Float).SetInt(whole)}, nil
	}
	return operand{}, fmt.Errorf("%s is not a number or a pointer", v.Type.Name())
}

func (p *parser) whole(v value.Value) (*big.Int, error) {
	o, err := p.read(v)
	if err == nil && o.whole == nil {
		err = errors.New("a whole number is needed")
	}
	return o.whole, err
}

func (p *parser) truth(v value.Value) (bool, error) {
	o, err := p.read(v)
	return err == nil && o.isTrue(), err
}

func (p *parser) prefix(op string, v value.Value) value.Value {
	switch op {
	case "*":
		return p.deref(v)
	case "&":
		return p.addressOf(v)
	case "!":
		return p.operate("==", v, p.boolean(false))
	case "~":
		if _, err := p.whole(v); err != nil {
			return p.Missing(v.Type, err)
		}
		return p.operate("-", p.prefix("-", v), p.boolean(true))
	case "-":
		return p.operate("*", v, p.integer(big.NewInt(-1), charType))
	}
	return p.operate("*", v, p.boolean(true))
}

func (p *parser) cast(v value.Value, to *dwarf.Type) value.Value {
	kind := to.Plain().Kind
	if base, found := v.Referent().Base(to); found {
		return base
	}
	if _, inMemory := v.Referent().Address(); inMemory && (v.Type == dwarf.VoidType || kind == dwarf.Struct || kind == dwarf.Union || kind == dwarf.Array) {
		return v.Referent().Part(0, to) // A symbol with no debug information, or bytes seen as another struct.
	}
	o, err := p.read(v)
	switch {
	case err != nil:
	case kind == dwarf.Float:
		return p.float(o.float, to)
	case kind == dwarf.Bool:
		return p.boolean(o.isTrue())
	case kind == dwarf.Pointer && o.isPointer() && o.whole.Sign() != 0:
		return p.castPointer(v.Referent(), o, to)
	case kind != dwarf.Integer && kind != dwarf.Character && kind != dwarf.Enum && kind != dwarf.Pointer:
		err = fmt.Errorf("%s cannot be cast to %s", o.t.Name(), to.Name())
	case o.whole != nil:
		return p.integer(o.whole, to)
	case o.float == nil || o.float.IsInf():
		err = errors.New("it has no whole part")
	default:
		n, _ := o.float.Int(nil)
		return p.integer(n, to)
	}
	return p.Missing(to, err)
}

// castPointer moves a pointer between a class and its bases, as C++ does.
func (p *parser) castPointer(v value.Value, o operand, to *dwarf.Type) value.Value {
	from, target := p.integer(o.whole, o.t).Deref().Complete(), p.Missing(to.Plain().Elem(), nil).Complete()
	if from.Err == nil && target.Err == nil && v.Type.Plain().Kind != dwarf.Array {
		for _, object := range []value.Value{from, from.Actual()} {
			if base, found := object.Base(target.Type); found {
				return p.cast(p.cast(p.addressOf(base), p.sizedType("uintptr_t")), to)
			}
		}
		if base, found := target.Base(from.Type); found { // Its offset, as target lies at 0.
			offset, _ := base.Address()
			return p.integer(new(big.Int).Sub(o.whole, new(big.Int).SetUint64(uint64(offset))), to)
		}
	}
	return p.integer(o.whole, to)
}

var comparisons = map[string]func(order int) bool{
	"==": func(order int) bool { return order == 0 }, "!=": func(order int) bool { return order != 0 },
	"<": func(order int) bool { return order < 0 }, "<=": func(order int) bool { return order <= 0 },
	">": func(order int) bool { return order > 0 }, ">=": func(order int) bool { return order >= 0 },
}

func (p *parser) operate(op string, left, right value.Value) value.Value {
	switch {
	case op == "@":
		return p.repeat(left, right)
	case op == "&&" || op == "||":
		holds, err := p.truth(left)
		if err == nil && holds == (op == "&&") {
			holds, err = p.truth(right)
		}
		result := p.boolean(holds)
		result.Err = err
		return result
	case comparisons[op] != nil && (left.Type.Plain().Kind != dwarf.Pointer || right.Type.Plain().Kind != dwarf.Pointer):
		if a, isText, err := pretty.Text(left, maxCompared); isText {
			if b, isText, err2 := pretty.Text(right, maxCompared); isText {
				result := p.boolean(comparisons[op](cmp.Compare(a, b)))
				result.Err = cmp.Or(err, err2)
				return result
			}
		}
	}
	x, err := p.read(left)
	y, err2 := p.read(right)
	switch {
	case err != nil || err2 != nil:
		return p.Missing(dwarf.VoidType, cmp.Or(err, err2))
	case x.whole == nil || y.whole == nil:
		return p.floatOperation(op, x, y)
	case (x.isPointer() || y.isPointer()) && (op == "+" || op == "-"):
		return p.pointerOperation(op, x, y)
	}
	return p.integerOperation(op, x, y)
}

// floatOperation computes in the more precise of the operands' floating-point types.
func (p *parser) floatOperation(op string, left, right operand) value.Value {
	t := left.t
	if left.whole != nil || (right.whole == nil && right.t.Plain().Format.Precision() > t.Plain().Format.Precision()) {
		t = right.t
	}
	format := t.Plain().Format
	x, y := format.Decode(format.Encode(left.float)), format.Decode(format.Encode(right.float))
	switch holds := comparisons[op]; {
	case left.isPointer() || right.isPointer():
		return p.Missing(t, errors.New("a pointer goes only with whole numbers"))
	case holds != nil && (x == nil || y == nil):
		return p.boolean(op == "!=")
	case holds != nil:
		return p.boolean(holds(x.Cmp(y)))
	case op == "+" || op == "-" || op == "*" || op == "/":
		return p.float(number.OperateFloat(op, x, y), t.Plain())
	}
	return p.Missing(t, fmt.Errorf("%s needs whole numbers", op))
}

func (p *parser) pointerOperation(op string, x, y operand) value.Value {
	if !x.isPointer() && op == "+" {
		x, y = y, x
	}
	if !x.isPointer() || (y.isPointer() && op == "+") {
		return p.Missing(dwarf.VoidType, errors.New("a pointer cannot be added to a pointer, or taken from a number"))
	}
	elem, err := p.Whole(x.t.Plain().Elem())
	if err != nil {
		return p.Missing(x.t, err)
	}
	size, result := new(big.Int).SetUint64(max(elem.Size(), 1)), new(big.Int)
	switch {
	case y.isPointer():
		return p.integer(result.Quo(result.Sub(x.whole, y.whole), size), p.sizedType("ptrdiff_t"))
	case op == "-":
		size.Neg(size)
	}
	return p.integer(result.Add(x.whole, result.Mul(y.whole, size)), x.t)
}

// promoted gives the size and sign that C computes with.
func promoted(o operand) (size int, signed bool) {
	size = int(min(o.t.Size(), 16))
	return max(size, 4), size < 4 || o.t.Plain().Signed
}

func (p *parser) integerOperation(op string, left, right operand) value.Value {
	size, signed := promoted(left)
	if otherSize, otherSigned := promoted(right); op != "<<" && op != ">>" && (otherSize > size || (otherSize == size && !otherSigned)) {
		size, signed = otherSize, otherSigned
	}
	x, y := number.FromInt(left.whole).Int(8*size, signed), number.FromInt(right.whole).Int(8*size, signed)
	t := p.integerType(size, signed)
	switch {
	case comparisons[op] != nil:
		return p.boolean(comparisons[op](x.Cmp(y)))
	case (op == "/" || op == "%") && y.Sign() == 0:
		return p.Missing(t, errors.New("division by zero"))
	case (op == "<<" || op == ">>") && (!right.whole.IsUint64() || right.whole.Uint64() >= uint64(8*size)):
		return p.Missing(t, fmt.Errorf("%s cannot be shifted by %v", t.Name(), right.whole))
	}
	return p.integer(number.Operate(op, x, y), t)
}
