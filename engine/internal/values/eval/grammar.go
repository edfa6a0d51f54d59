package eval

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/values/pretty"
	"cairn/engine/internal/values/value"
	"cairn/engine/internal/values/variable"
)

// precedence is C's, with gdb's @ between the shifts and addition.
var precedence = map[string]int{
	"||": 1, "&&": 2, "|": 3, "^": 4, "&": 5, "==": 6, "!=": 6, "<": 7, ">": 7, "<=": 7, ">=": 7,
	"<<": 8, ">>": 8, "@": 9, "+": 10, "-": 10, "*": 11, "/": 11, "%": 11,
}

func (p *parser) expression() value.Value {
	start := p.at
	if v, assigned := p.assignment(); assigned {
		return v
	}
	condition := p.binary(1)
	if !p.take("?") {
		return condition
	}
	holds, err := p.truth(condition)
	yes := p.branch(holds || err != nil, p.expression)
	p.expect(":")
	no := p.branch(!holds, p.expression)
	switch {
	case err != nil:
		return p.blame(start, p.Missing(yes.Type, err))
	case holds:
		return p.balanced(yes, no)
	}
	return p.balanced(no, yes)
}

// branch reads an operand that may not count. Then it assigns nothing and calls nothing.
func (p *parser) branch(taken bool, parse func() value.Value) value.Value {
	if taken {
		return p.nested(parse)
	}
	p.untaken++
	v := p.nested(parse)
	p.untaken--
	return v
}

func (p *parser) nested(parse func() value.Value) value.Value {
	p.depth++
	if p.depth > MaxNesting {
		return p.fail(p.at, "the expression is nested too deeply")
	}
	v := parse()
	p.depth--
	return v
}

func (p *parser) binary(least int) value.Value {
	start := p.at
	left := p.unary()
	for p.take("as") {
		left = p.blame(start, p.cast(left, p.rustType()))
	}
	for precedence[p.peek()] >= least {
		written := p.text[start:p.end]
		left = p.blame(start, readable(left))
		op := p.next()
		if op == "@" && !strings.HasPrefix(written, "*") && !strings.HasSuffix(written, "]") && left.Type.Plain().Kind == dwarf.Pointer {
			left = left.Deref() // p@3 is short for *p@3.
		}
		rightAt := p.at
		taken := true
		if op == "&&" || op == "||" {
			holds, err := p.truth(left)
			taken = err != nil || holds == (op == "&&")
		}
		right := p.branch(taken, func() value.Value { return p.binary(precedence[op] + 1) })
		right = p.blame(rightAt, readable(right))
		left = p.blame(start, p.operate(op, left, right))
	}
	return left
}

// readable gives a scalar the error of reading it, so that the operand is blamed and not the operation.
func readable(v value.Value) value.Value {
	if v.Type.Plain().Kind <= dwarf.Pointer {
		if _, err := v.Bits(); !errors.Is(err, value.ErrImplicit) {
			v.Err = err
		}
	}
	return v
}

func (p *parser) unary() value.Value {
	start, before := p.at, p.end
	if op := p.peek(); slices.Contains([]string{"*", "&", "-", "+", "!", "~"}, op) {
		p.next()
		return p.blame(start, p.prefix(op, p.nested(p.unary)))
	}
	if v, stepped := p.increment(); stepped {
		return v
	}
	if p.take("alignof") || p.take("_Alignof") || p.take("__alignof") {
		return p.blame(start, p.alignOf())
	}
	if p.take("sizeof") {
		return p.blame(start, p.sizeOf())
	}
	if p.take("(") {
		if t := p.typeName(")"); t != nil {
			p.expect(")")
			return p.blame(start, p.cast(p.nested(p.unary), t))
		}
		p.at, p.end = start, before
	}
	return p.postfix()
}

func (p *parser) sizeOf() value.Value {
	start, before := p.at, p.end
	var t *dwarf.Type
	if p.take("(") {
		t = p.typeName(")")
	}
	if t != nil {
		p.expect(")")
	} else {
		p.at, p.end = start, before
		operand := p.nested(p.unary).Referent()
		if operand.Type.Plain().DataLocation().Present() {
			operand = operand.Complete()
			if operand.Err != nil {
				return operand
			}
		}
		t = operand.Type
		if t == dwarf.VoidType { // It has an error, or is a symbol with no type.
			return p.Missing(t, cmp.Or(operand.Err, errors.New("it has no type in the debug information")))
		}
	}
	size, err := p.size(t)
	if err != nil {
		return p.Missing(p.sizedType("size_t"), err)
	}
	return p.integer(size, p.sizedType("size_t"))
}

func (p *parser) alignOf() value.Value {
	p.expect("(")
	t := p.typeName(")")
	if t == nil {
		return p.fail(p.at, "%w", ErrNoType)
	}
	p.expect(")")
	t, err := p.Whole(t)
	if err != nil {
		return p.Missing(p.sizedType("size_t"), err)
	}
	return p.integer(new(big.Int).SetUint64(t.Alignment()), p.sizedType("size_t"))
}

// size is a type's size. That of void and of a function is 1, as in GNU C.
func (p *parser) size(t *dwarf.Type) (*big.Int, error) {
	if t.Plain() == dwarf.VoidType || t.Plain().Kind == dwarf.Procedure {
		return big.NewInt(1), nil
	}
	if t.Size() == 0 {
		var err error
		t, err = p.Whole(t)
		if err != nil {
			return nil, err
		}
	}
	if !t.Sized() {
		return nil, fmt.Errorf("the debug information does not give the size of %s", t.Name())
	}
	return new(big.Int).SetUint64(t.Size()), nil
}

func (p *parser) postfix() value.Value {
	start := p.at
	v := p.blame(start, p.primary())
	for {
		switch {
		case p.take("."), p.take("->"), isFortranRecord(v.Type) && p.take("%"):
			nameAt := p.at
			if !isName(p.peek()) && !isDigit(p.peek()) {
				return p.fail(nameAt, "the name of a member is missing")
			}
			name := p.next()
			for p.take("::") { // A member of a base.
				v, _ = pretty.Base(pointedTo(v), name) // If there is none, the name is a namespace's.
				name = p.next()
			}
			if p.peek() == "(" && !isFortranRecord(v.Type) {
				v = p.call(v, name, nameAt)
				break
			}
			v = p.member(v, name)
			if _, blamed := errors.AsType[*Error](v.Err); errors.Is(v.Err, value.ErrNoMember) && !blamed {
				return p.fail(nameAt, "%w", v.Err)
			}
		case p.take("["):
			index := p.nested(p.expression)
			p.expect("]")
			v = p.index(v, index)
		case p.peek() == "(" && v.Type.Plain().Entry.Unit.IsFortran() && v.Type.Plain().Kind == dwarf.Array:
			for more := p.take("("); more; more = p.take(",") {
				v = p.index(v, p.nested(p.expression))
			}
			p.expect(")")
		case p.peek() == "(":
			return p.fail(p.at, "%w", variable.ErrNoCalls)
		default:
			return v
		}
		v = p.blame(start, v)
	}
}

// isFortranRecord is true of a pointer to one too.
func isFortranRecord(t *dwarf.Type) bool {
	if t.Plain().Kind == dwarf.Pointer {
		t = t.Plain().Elem()
	}
	return t.Plain().Kind == dwarf.Struct && t.Plain().Entry.Unit.IsFortran()
}

func (p *parser) primary() value.Value {
	start := p.at
	switch token := p.peek(); {
	case p.take("("):
		v := p.nested(p.expression)
		p.expect(")")
		return v
	case isDigit(token):
		return p.number()
	case token == `"` || token == "'":
		return p.quoted()
	case p.take("true"), p.take("false"):
		return p.boolean(token == "true")
	case p.take("nullptr"), p.take("NULL"):
		return p.integer(new(big.Int), p.pointerTo(dwarf.VoidType))
	case p.take("static_cast"), p.take("reinterpret_cast"), p.take("const_cast"), p.take("dynamic_cast"):
		p.expect("<")
		t := p.typeName(">")
		if t == nil {
			return p.fail(p.at, "a type is missing")
		}
		p.expect(">")
		p.expect("(")
		v := p.nested(p.expression)
		p.expect(")")
		if token == "reinterpret_cast" && t.Plain().Kind == dwarf.Pointer {
			v = p.cast(v, p.pointerTo(dwarf.VoidType)) // It does not move to a base.
		}
		return p.cast(v, t)
	case p.script != nil && (token == "L" || token == "u" || token == "U") && strings.ContainsAny(p.after(token, 1), `"'`):
		p.next()
		return p.quoted()
	case strings.HasPrefix(token, "$") && p.script == nil:
		if v, found := p.scope.RegisterNamed(strings.ToLower(p.next()[1:])); found {
			return v
		}
		return p.fail(start, "there is no such register on %s", p.Memory.Arch.Name)
	case isName(token) || token == "::" || (token == "{" && p.script != nil):
		name := p.name(false)
		if p.script != nil && p.peek() == "(" {
			return p.function(name, start)
		}
		v, t, found := p.scope.Resolve(name, false)
		if t != nil {
			return p.fail(start, "this is a type, not a value")
		} else if !found && p.script != nil {
			return p.fail(start, "no member, variable or global has this name")
		} else if !found {
			return p.fail(start, "nothing has this name in this frame or among the globals")
		}
		return v
	}
	return p.fail(start, "a value is missing")
}
