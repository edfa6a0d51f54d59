package dwarf

import (
	"cmp"
	"debug/dwarf"
	"fmt"
	"strconv"
	"strings"

	"cairn/engine/internal/debug/names"
)

var qualifiers = map[dwarf.Tag]string{
	dwarf.TagConstType: "const", dwarf.TagVolatileType: "volatile", dwarf.TagRestrictType: "restrict",
	dwarf.TagAtomicType: "_Atomic", dwarf.TagImmutableType: "immutable",
}

// maxNameSteps bounds the types that one name is made of.
const maxNameSteps = 4 * MaxNesting

// QualifiedName is the full name of a named type, as its compiler spells it.
func (t *Type) QualifiedName() string { return t.qualified.Get(t.Entry.QualifiedName) }

// Name is the type as people write it: const char *, int (*)[3], std::vector<std::string>.
func (t *Type) Name() string {
	return t.name.Get(func() string {
		steps := maxNameSteps
		if t.Language() == Rust {
			return names.ShortRust(t.declareRust(&steps))
		}
		return names.Short(t.declare("", &steps))
	})
}

// declare wraps a declarator in the type, from the inside out as C has it.
func (t *Type) declare(inner string, steps *int) string {
	*steps--
	if *steps < 0 {
		return "?"
	}
	tag := t.Entry.Tag()
	switch {
	case t.Kind == Array && t.Entry.Unit.IsFortran():
		return spaced(t.declareFortran(steps), inner)
	case t.Kind == Array:
		length := ""
		if count, fixed := t.Count(); fixed && count > 0 {
			length = strconv.FormatUint(count, 10)
		}
		return t.Elem().declare(parenthesised(inner)+"["+length+"]", steps)
	case t.Kind == Procedure:
		return t.Elem().declare(parenthesised(inner)+"("+t.parameterList(steps)+")", steps)
	case tag == dwarf.TagRvalueReferenceType:
		return t.Elem().declare("&&"+inner, steps)
	case t.Kind == Reference:
		return t.Elem().declare("&"+inner, steps)
	case t.Kind == MemberPointer:
		return t.Elem().declare(t.Entry.Attr(dwarf.AttrContainingType).Entry().qualifiedName(steps)+"::*"+inner, steps)
	case t.Kind == Pointer && tag != dwarf.TagUnspecifiedType && t.Language() == C:
		return t.Elem().declare("*"+inner, steps)
	case qualifiers[tag] != "" && t.Elem().Kind == Array: // gcc qualifies both the array and its elements.
		return t.Elem().declare(inner, steps)
	case qualifiers[tag] != "" && t.qualifiesPointer():
		return t.Elem().declare(spaced(qualifiers[tag], inner), steps)
	case qualifiers[tag] != "":
		return qualifiers[tag] + " " + t.Elem().declare(inner, steps)
	case t.Entry.Valid() && t.Kind <= Complex:
		return spaced(cmp.Or(t.Entry.Name(), t.Entry.Attr(dwarf.AttrType).Entry().Name(), "?"), inner)
	case t.Entry.Valid():
		return spaced(t.Entry.qualifiedName(steps), inner)
	}
	return spaced(t.QualifiedName(), inner)
}

// declareFortran names an array or a string: integer(kind=4)(2,0:3), character(len=:).
func (t *Type) declareFortran(steps *int) string {
	var bounds []string
	elem := t
	for ; elem.Kind == Array && elem.Entry == t.Entry && len(bounds) < maxRank; elem = elem.Elem() {
		switch d := elem.array; {
		case d.varies && t.Entry.hasAny(dwarf.AttrRank):
			bounds = append(bounds, "..")
		case d.varies:
			bounds = append(bounds, ":")
		case d.Unbounded:
			bounds = append(bounds, "*")
		case d.First == 1:
			bounds = append(bounds, strconv.FormatUint(d.Count, 10))
		default:
			bounds = append(bounds, fmt.Sprintf("%d:%d", d.First, d.First+int64(d.Count)-1))
		}
	}
	if t.IsString() {
		return "character(len=" + bounds[0] + ")"
	}
	return elem.declare("", steps) + "(" + strings.Join(bounds, ",") + ")"
}

func (t *Type) qualifiesPointer() bool {
	for hops := 0; qualifiers[t.Entry.Tag()] != "" && hops < len(qualifiers); hops++ {
		t = t.Elem()
	}
	return t.Kind == Pointer || t.Kind == Reference
}

func (t *Type) parameterList(steps *int) string {
	var list []string
	for e := range t.Entry.Children() {
		if e.Tag() == dwarf.TagUnspecifiedParameters {
			list = append(list, "...")
		} else if e.Tag() == dwarf.TagFormalParameter && !e.Artificial() {
			list = append(list, e.Type().declare("", steps))
		}
	}
	return strings.Join(list, ", ")
}

func parenthesised(inner string) string {
	if inner == "" || inner[0] == '[' || inner[0] == '(' {
		return inner
	}
	return "(" + inner + ")"
}

func spaced(name, inner string) string {
	if inner == "" || inner[0] == '[' {
		return name + inner
	}
	return name + " " + inner
}

// declareRust names a Rust type. rustc names all but arrays and some pointers.
func (t *Type) declareRust(steps *int) string {
	*steps--
	switch {
	case *steps < 0:
		return "?"
	case t.Kind == Array:
		count, _ := t.Count()
		return "[" + t.Elem().declareRust(steps) + "; " + strconv.FormatUint(count, 10) + "]"
	case t.Kind == Pointer && t.Entry.Name() == "":
		return "*const " + t.Elem().declareRust(steps)
	}
	return t.QualifiedName()
}
