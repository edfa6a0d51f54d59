package eval

import (
	"errors"
	"math/big"
	"strings"

	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/values/value"
)

// Script is the scope of a natvis file's expressions. These have variables and functions of their own,
// take subscripts beyond an array's declared length, and may name a module as Visual Studio does.
type Script interface {
	Scope
	// Variable gives a variable that may be assigned to, or nil.
	Variable(name string) *value.Value
	// Function finds a function, or nil.
	Function(name string) func(arguments []value.Value) value.Value
}

var errUntaken = errors.New("its branch is not taken")

// Truth reads a value as a condition.
func Truth(v value.Value) (bool, error) { return (&parser{Context: v.Context}).truth(v) }

// Whole reads a whole number or a pointer.
func Whole(v value.Value) (*big.Int, error) { return (&parser{Context: v.Context}).whole(v) }

// Integer makes a long long.
func Integer(c *value.Context, n int64) value.Value {
	p := &parser{Context: c}
	return p.integer(big.NewInt(n), p.integerType(8, true))
}

// Cast converts a value as C++ does.
func Cast(v value.Value, to *dwarf.Type) value.Value {
	return (&parser{Context: v.Context}).cast(v, to)
}

// Decayed gives the pointer that an array or a smart pointer stands for, and leaves any other value as it is.
func Decayed(v value.Value) value.Value {
	p := &parser{Context: v.Context}
	v = v.Referent()
	if t := v.Type.Plain(); t.Kind == dwarf.Array {
		return p.addressOf(v.Complete().Index(0))
	} else if t.Kind != dwarf.Struct {
		return v
	}
	if o, err := p.read(v); err == nil && o.isPointer() {
		return p.integer(o.whole, o.t)
	}
	return v
}

// after gives up to n bytes of what follows the next token.
func (p *parser) after(token string, n int) string {
	rest := strings.TrimSpace(p.text[p.at+len(token):])
	return rest[:min(n, len(rest))]
}

// assignment reads "name = value" or "name += value", if that is next.
func (p *parser) assignment() (v value.Value, assigned bool) {
	if p.script == nil {
		return v, false
	}
	name := p.peek()
	target := p.script.Variable(name)
	if target == nil {
		return v, false
	}
	op, rest, found := strings.Cut(p.after(name, len("<<==")), "=")
	isOperator := precedence[op] > 0 && comparisons[op] == nil
	if !found || strings.HasPrefix(rest, "=") || (op != "" && !isOperator) {
		return v, false
	}
	p.next()
	p.advance(len(op) + 1)
	v = p.nested(p.expression)
	if op != "" {
		v = p.operate(op, *target, v)
	}
	return p.assign(target, v), true
}

// assign keeps a variable's type, unless it began as a bare nullptr.
func (p *parser) assign(target *value.Value, v value.Value) value.Value {
	t := target.Type.Plain()
	if isScalar(*target) && t.Kind != dwarf.Void && (t.Kind != dwarf.Pointer || t.Elem() != dwarf.VoidType) {
		v = p.cast(v, target.Type)
	}
	if p.untaken == 0 {
		*target = v
	}
	return v
}

// increment reads ++name, name++ or their opposites, if one is next.
func (p *parser) increment() (v value.Value, stepped bool) {
	if p.script == nil {
		return v, false
	}
	isStep := func(token string) bool { return token == "++" || token == "--" }
	start, before, first := p.at, p.end, p.peek()
	if !isStep(first) && !isStep(p.after(first, 2)) {
		return v, false
	}
	op, name := p.next(), p.next()
	if !isStep(op) {
		op, name = name, op
	}
	target := p.script.Variable(name)
	if target == nil {
		p.at, p.end = start, before
		return v, false
	}
	old := *target
	v = p.assign(target, p.operate(op[:1], old, p.boolean(true)))
	if op != first {
		return old, true
	}
	return v, true
}

func (p *parser) arguments() (arguments []value.Value) {
	p.expect("(")
	for more := p.peek() != ")"; more && p.err == nil; more = p.take(",") {
		arguments = append(arguments, p.nested(p.expression))
	}
	p.expect(")")
	return arguments
}

// function reads the call of a script's function, or a cast that is written as one.
func (p *parser) function(name string, start int) value.Value {
	call, arguments := p.script.Function(name), p.arguments()
	switch {
	case p.err != nil:
		return p.Missing(dwarf.VoidType, p.err)
	case call != nil && p.untaken > 0:
		return p.Missing(dwarf.VoidType, errUntaken)
	case call != nil:
		return p.result(call(arguments), start)
	case len(arguments) == 1:
		if t := TypeNamed(name, p.Context, p.scope); t != nil {
			return p.cast(arguments[0], t)
		}
	}
	return p.fail(start, "no Intrinsic has this name, and nothing is run in the target")
}

// TypeNamed gives the type that text names, or nil.
func TypeNamed(text string, c *value.Context, scope Scope) *dwarf.Type {
	p := newParser(text, c, scope)
	if t := p.typeName(""); p.err == nil {
		return t
	}
	return nil
}

// result makes a fault within a function the fault of its call.
func (p *parser) result(v value.Value, start int) value.Value {
	if IsFault(v.Err) {
		return p.fail(start, "%w", v.Err)
	}
	return v
}

// skipModule passes over Qt6Core.dll! or {,,Qt6Core.dll} before a name, which is then looked for in every module.
func (p *parser) skipModule() {
	if p.script == nil {
		return
	}
	rest := p.text[p.at:]
	if end := strings.IndexByte(rest, '}'); strings.HasPrefix(rest, "{,,") && end > 0 {
		p.advance(end + 1)
		return
	}
	after := strings.TrimLeftFunc(rest, func(r rune) bool { return isWord(r) || r == '.' })
	if len(after) < len(rest) && strings.HasPrefix(after, "!") && !strings.HasPrefix(after, "!=") {
		p.advance(len(rest) - len(after) + 1)
	}
}
