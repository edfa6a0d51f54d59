package eval

import (
	"slices"
	"strconv"
	"strings"

	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/debug/dwarf"
)

var (
	boolType   = dwarf.Basic("bool", dwarf.Bool, 1, false)
	charType   = dwarf.Basic("char", dwarf.Character, 1, true)
	floatType  = dwarf.Basic("float", dwarf.Float, 4, false)
	doubleType = dwarf.Basic("double", dwarf.Float, 8, false)

	integerWords = []string{"unsigned", "signed", "char", "short", "int", "long", "__int128", "__int8", "__int16", "__int32", "__int64"}

	integerTypes lazy.Map[integerKind, *dwarf.Type]
)

type integerKind struct {
	size, word int
	signed     bool
}

func (p *parser) integerType(size int, signed bool) *dwarf.Type {
	word := p.Memory.Arch.WordSize
	return integerTypes.Get(integerKind{size, word, signed}, func() *dwarf.Type {
		name := map[int]string{1: "char", 2: "short", 4: "int", 8: "long long", 16: "__int128"}[size]
		if size == 8 && word == 8 {
			name = "long"
		}
		if !signed {
			name = "unsigned " + name
		}
		return dwarf.Basic(name, dwarf.Integer, size, signed)
	})
}

func (p *parser) longDouble() *dwarf.Type {
	a := p.Memory.Arch
	t := dwarf.Basic("long double", dwarf.Float, a.LongDoubleSize, false)
	t.Format = a.LongDouble
	return t
}

func (p *parser) pointerTo(t *dwarf.Type) *dwarf.Type {
	return dwarf.PointerTo(t, p.Memory.Arch.WordSize)
}

func (p *parser) qualifiers() {
	for p.take("const") || p.take("volatile") || p.take("mut") {
	}
}

// typeName reads a type that is followed by end. If there is none, it gives nil and has read nothing.
func (p *parser) typeName(end string) *dwarf.Type {
	start, before := p.at, p.end
	p.qualifiers()
	tagged := p.take("struct") || p.take("class") || p.take("union") || p.take("enum")
	base, name := p.builtinType(), ""
	if base == nil {
		name = p.name(true)
	}
	if base == nil && p.script != nil {
		base = p.sizedType(name) // It spares a search of the whole program.
	}
	nameEnd := p.end
	var declarators []func(*dwarf.Type) *dwarf.Type
	for p.qualifiers(); p.take("*"); p.qualifiers() {
		declarators = append(declarators, p.pointerTo)
	}
	declarators = append(declarators, p.lastDeclarators()...)
	if (base != nil || name != "") && (p.peek() == end || (end == ">" && p.peek() == ">>")) {
		// Only a plain name could be a variable too.
		onlyType := tagged || len(declarators) > 0 || end == ">"
		if base == nil {
			var found bool
			_, base, found = p.scope.Resolve(name, onlyType)
			if !found {
				base = p.sizedType(name)
			}
		}
		if base == nil && onlyType {
			p.end = nameEnd
			return p.fail(start, "%w", ErrNoType).Type
		}
	} else {
		base = nil
	}
	if base == nil {
		p.at, p.end = start, before
		return nil
	}
	for _, declare := range declarators {
		base = declare(base)
	}
	return base
}

// lastDeclarators reads a reference, or a pointer to an array: &, (*)[2][3]. If neither is there, it has read nothing.
func (p *parser) lastDeclarators() (declarators []func(*dwarf.Type) *dwarf.Type) {
	start, before := p.at, p.end
	if p.take("&") {
		return append(declarators, func(t *dwarf.Type) *dwarf.Type { return dwarf.ReferenceTo(t, p.Memory.Arch.WordSize) })
	}
	if !p.take("(") || !p.take("*") || !p.take(")") || p.peek() != "[" {
		p.at, p.end = start, before
		return nil
	}
	declarators = append(declarators, p.pointerTo)
	for p.take("[") {
		countAt := p.at
		count, err := p.whole(p.nested(p.expression))
		p.expect("]")
		if err != nil || !count.IsUint64() || len(declarators) > MaxNesting {
			p.fail(countAt, "this is no length of an array")
			return nil
		}
		declarators = slices.Insert(declarators, 0, func(t *dwarf.Type) *dwarf.Type { return dwarf.ArrayOf(t, count.Uint64()) })
	}
	return declarators
}

// rustType reads the type after "as", where pointers are written first.
func (p *parser) rustType() *dwarf.Type {
	pointers := 0
	for p.take("*") {
		p.qualifiers()
		pointers++
	}
	start := p.at
	name := p.name(true)
	t := p.sizedType(name)
	if t == nil {
		_, t, _ = p.scope.Resolve(name, true)
		if t == nil {
			return p.fail(start, "%w", ErrNoType).Type
		}
	}
	for range pointers {
		t = p.pointerTo(t)
	}
	return t
}

func (p *parser) builtinType() *dwarf.Type {
	switch {
	case p.take("void"):
		return dwarf.VoidType
	case p.take("bool"):
		return boolType
	case p.take("float"):
		return floatType
	case p.take("double"):
		return doubleType
	case p.take("decltype"):
		p.expect("(")
		t := p.nested(p.expression).Type
		p.expect(")")
		return t
	}
	var words []string
	for slices.Contains(integerWords, p.peek()) {
		words = append(words, p.next())
	}
	has, size := func(word string) bool { return slices.Contains(words, word) }, 4
	switch {
	case len(words) == 0:
		return nil
	case slices.Equal(words, []string{"long"}) && p.take("double"):
		return p.longDouble()
	case has("char"):
		return dwarf.Basic(strings.Join(words, " "), dwarf.Character, 1, has("signed") || (!has("unsigned") && p.Memory.Arch.SignedChar))
	case has("__int8"):
		size = 1
	case has("short"), has("__int16"):
		size = 2
	case has("__int128"):
		size = 16
	case has("__int64"), strings.Contains(strings.Join(words, " "), "long long"):
		size = 8
	case has("long"):
		size = p.Memory.Arch.WordSize
	}
	return p.integerType(size, !has("unsigned"))
}

// sizedType makes the types whose names say what they are, which a program may not have used: uint32_t, size_t, i64.
func (p *parser) sizedType(name string) *dwarf.Type {
	switch name {
	case "size_t", "uintptr_t", "usize":
		return dwarf.Basic(name, dwarf.Integer, p.Memory.Arch.WordSize, false)
	case "ssize_t", "intptr_t", "ptrdiff_t", "isize":
		return dwarf.Basic(name, dwarf.Integer, p.Memory.Arch.WordSize, true)
	case "char8_t":
		return dwarf.Basic(name, dwarf.Character, 1, false)
	case "char16_t":
		return dwarf.Basic(name, dwarf.Character, 2, false)
	case "char32_t", "wchar_t":
		return dwarf.Basic(name, dwarf.Character, 4, false)
	case "f32":
		return dwarf.Basic(name, dwarf.Float, 4, false)
	case "f64":
		return dwarf.Basic(name, dwarf.Float, 8, false)
	}
	for bits := 8; bits <= 128 && strings.ContainsAny(name, "1368"); bits *= 2 {
		switch width := strconv.Itoa(bits); name {
		case "int" + width + "_t", "i" + width:
			return dwarf.Basic(name, dwarf.Integer, bits/8, true)
		case "uint" + width + "_t", "u" + width:
			return dwarf.Basic(name, dwarf.Integer, bits/8, false)
		}
	}
	return nil
}
