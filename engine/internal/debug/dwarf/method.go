package dwarf

import (
	"debug/dwarf"
	"slices"
	"strings"

	"cairn/engine/internal/debug/expr"
	"cairn/engine/internal/debug/names"
)

// VirtualMethod finds the method that a class itself declares for a slot of its virtual table.
func (t *Type) VirtualMethod(slot uint64) (method Entry, found bool) {
	for e := range t.Entry.Children() {
		// A destructor's slot is not recorded truly, and no pointer can lead to it.
		if location := e.Attr(dwarf.AttrVtableElemLoc); location.IsBlock() && !strings.HasPrefix(e.Name(), "~") {
			if at, constant := expr.Constant(location.Program(), e.Unit.data.file.Arch); constant && at == slot {
				return e, true
			}
		}
	}
	return Entry{}, false
}

// ClosureDeclared tells where a lambda is written. It is the zero line for any other entry.
func (e Entry) ClosureDeclared() Line {
	if !e.IsClosure() {
		return Line{}
	}
	line := e.Declared()
	for member := range e.Children() { // gcc gives the class no line, but its captures have one.
		if line.Number == 0 {
			line = member.Declared()
		}
	}
	return line
}

// CopiesTrivially reports whether nothing shows that copying a value of the type runs code.
func (t *Type) CopiesTrivially() bool {
	budget := maxNameSteps
	return t.copiesTrivially(&budget)
}

func (t *Type) copiesTrivially(budget *int) bool {
	const byReference, byValue = 4, 5 // DW_CC_pass_by_reference and DW_CC_pass_by_value, which clang states.
	t = t.Plain()
	*budget--
	switch convention := t.Entry.Attr(dwarf.AttrCalling).Uint(); {
	case *budget < 0, t.Incomplete:
		return false
	case t.Kind == Array:
		return t.Elem().copiesTrivially(budget)
	case t.Kind != Struct && t.Kind != Union, convention == byValue:
		return true
	case convention == byReference, t.Polymorphic():
		return false
	}
	for e := range t.Entry.Children() {
		if e.Tag() == dwarf.TagSubprogram && !e.Artificial() && !e.hasAny(dwarf.AttrDefaulted, dwarf.AttrDeleted) && t.copiesOrDestroys(e) {
			return false
		}
	}
	return !slices.ContainsFunc(t.Members(), func(m Member) bool { return !m.Static && !m.Type.copiesTrivially(budget) })
}

// copiesOrDestroys reports whether a method is the class's destructor, or constructs or assigns from another of its objects.
func (t *Type) copiesOrDestroys(method Entry) bool {
	name, parameters := method.Name(), method.Parameters()
	if name != "operator=" && name != string(names.Stem([]byte(t.Entry.Name()))) || len(parameters) != 2 {
		return strings.HasPrefix(name, "~") && !t.Entry.IsClosure()
	}
	from := parameters[1].Type().Plain()
	return from.Kind == Reference && from.Elem().Plain().QualifiedName() == t.QualifiedName()
}
