package eval

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"

	"cairn/engine/internal/base/number"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/values/pretty"
	"cairn/engine/internal/values/value"
	"cairn/engine/internal/values/variable"
)

// maxCompared is the longest string that is compared.
const maxCompared = 1 << 20

// operand is a scalar that has been read.
type operand struct {
	t     *dwarf.Type
	whole *big.Int   // Nil unless it is a whole number or a pointer.
	float *big.Float // Its exact value in any case; nil for a NaN.
	asInt bool       // It computes as an int, whatever its type.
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
	if !isScalar(v.Referent()) {
		if inner, view := pretty.Unwrapped(v); view.Shape == variable.Number || view.Shape == variable.Pointer {
			v = inner
		}
	}
	v = v.Referent()
	switch v.Type.Plain().Kind {
	case dwarf.Array:
		v = v.Complete()
		if t := v.Type.Plain(); v.Err == nil && t.Dimension().Stride != int64(t.Elem().Size()) {
			return operand{}, errors.New("its elements do not lie side by side, so it is no pointer")
		}
		v = p.addressOf(v.Index(0))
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
		return operand{v.Type, whole, new(big.Float).SetInt(whole), fitsInt(v)}, nil
	}
	return operand{}, fmt.Errorf("%s is not a number or a pointer", v.Type.Name())
}

func isScalar(v value.Value) bool { return v.Type.Plain().Kind <= dwarf.Pointer }

func isNumber(v value.Value) bool {
	kind := v.Referent().Type.Plain().Kind
	return kind >= dwarf.Bool && kind <= dwarf.Enum && kind != dwarf.Complex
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
	if kind == dwarf.Reference {
		return p.cast(p.addressOf(v), p.pointerTo(to.Plain().Elem())).Deref()
	}
	if kind == dwarf.Struct {
		if base, found := v.Referent().Base(to); found {
			return base
		}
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
	case kind == dwarf.Pointer && o.isPointer() && o.whole.Sign() != 0 && to.Plain().Elem().Plain().Kind == dwarf.Struct:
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
	case isNumber(left) || isNumber(right):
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
		return p.Missing(p.resultType(op, left, right), cmp.Or(err, err2))
	case x.whole == nil || y.whole == nil:
		return p.floatOperation(op, x, y)
	case (x.isPointer() || y.isPointer()) && (op == "+" || op == "-"):
		return p.pointerOperation(op, x, y)
	}
	return p.integerOperation(op, x, y)
}

// resultType is the type of an operation whose operands cannot be read, so that what follows can still be checked.
func (p *parser) resultType(op string, left, right value.Value) *dwarf.Type {
	var standIns [2]value.Value
	for i, v := range [...]value.Value{left, right} {
		t := v.Referent().Type
		if t.Plain().Kind == dwarf.Array {
			t = p.pointerTo(t.Plain().Elem())
		}
		standIns[i] = p.integer(big.NewInt(1), t)
		if t.Plain().Err != nil || t.Size() == 0 || (!isNumber(standIns[i]) && t.Plain().Kind != dwarf.Pointer) {
			return dwarf.VoidType
		}
		if _, err := p.read(standIns[i]); err != nil {
			return dwarf.VoidType
		}
	}
	return p.operate(op, standIns[0], standIns[1]).Type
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
	size, err := p.size(x.t.Plain().Elem())
	if err != nil {
		return p.Missing(x.t, err)
	}
	result := new(big.Int)
	switch {
	case y.isPointer() && size.Sign() == 0:
		return p.Missing(dwarf.VoidType, errors.New("its elements have no size"))
	case y.isPointer():
		return p.integer(result.Quo(result.Sub(x.whole, y.whole), size), p.sizedType("ptrdiff_t"))
	case op == "-":
		size.Neg(size)
	}
	return p.integer(result.Add(x.whole, result.Mul(y.whole, size)), x.t)
}

// fitsInt reports whether C promotes a value to int for what it can hold: a narrow bitfield, an enumerator, or a C++ enumeration.
func fitsInt(v value.Value) bool {
	t := v.Type.Plain()
	if width := v.Width(); width > 0 {
		return width < 32 || (width == 32 && t.Signed)
	}
	if t.Kind != dwarf.Enum || t.Size() != 4 || (v.Origin() != variable.Constant && !t.Entry.Unit.IsCPlusPlus()) {
		return false
	}
	n, _ := v.Uint()
	tooLarge := func(e dwarf.Enumerator) bool { return e.Value.Low > math.MaxInt32 }
	return n <= math.MaxInt32 && !slices.ContainsFunc(t.Enumerators(), tooLarge)
}

// promoted gives the size and sign that C computes with.
func promoted(o operand) (size int, signed bool) {
	size = int(min(o.t.Size(), 16))
	if size < 4 || o.asInt {
		return 4, true
	}
	return size, o.t.Plain().Signed
}

// common gives the size and sign that C brings two whole numbers to.
func common(left, right operand) (size int, signed bool) {
	size, signed = promoted(left)
	if otherSize, otherSigned := promoted(right); otherSize > size || (otherSize == size && !otherSigned) {
		return otherSize, otherSigned
	}
	return size, signed
}

// balanced converts the value that ?: has chosen to the type that it has in common with the other, where both are numbers.
func (p *parser) balanced(chosen, other value.Value) value.Value {
	if !isNumber(chosen) || !isNumber(other) || chosen.Type.Plain().Name() == other.Type.Plain().Name() {
		return chosen
	}
	if _, err := p.read(other); err != nil {
		other = p.integer(new(big.Int), other.Referent().Type)
	}
	sum := p.operate("+", chosen, other)
	if sum.Err != nil {
		return chosen
	}
	return p.cast(chosen, sum.Type)
}

func (p *parser) integerOperation(op string, left, right operand) value.Value {
	size, signed := common(left, right)
	if op == "<<" || op == ">>" {
		size, signed = promoted(left)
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
