package pretty

import (
	"errors"
	"slices"
	"strings"

	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/names"
	"cairn/engine/internal/values/value"
)

// rustc describes an unsized type as if it had a size: a slice as one element, and a dyn as an empty struct.
// Only a wide pointer to it has the rest, as a length or a virtual table.

var (
	errTail   = errors.New("the debug information does not say which of its parts is the slice")
	errPacked = errors.New("the debug information does not say whether it is packed")
)

// widePointee reports whether a type is a wide pointer, and names what it points to.
func widePointee(t *dwarf.Type) (pointee string, isWide bool) {
	members := t.Members()
	if len(members) != 2 || members[0].Type.Plain().Kind != dwarf.Pointer {
		return "", false
	}
	if pair := members[0].Name + " " + members[1].Name; pair != "data_ptr length" && pair != "pointer vtable" {
		return "", false
	}
	name := t.QualifiedName()
	for _, prefix := range []string{"&mut ", "&", "*const ", "*mut ", "alloc::boxed::Box<"} {
		pointee, isWide = strings.CutPrefix(name, prefix)
		if isWide {
			break
		}
	}
	return pointee, isWide
}

func isStr(name string) bool {
	return name == "str" || strings.HasPrefix(name, "str,") || strings.HasPrefix(name, "str>")
}

func widePointer(r *reader, v value.Value) View {
	name, _ := widePointee(v.Type.Plain())
	switch {
	case isStr(name):
		return r.text(r.addr(v.Member("data_ptr")), r.uint(v.Member("length")), 1)
	case strings.HasPrefix(name, "["):
		return r.behind(v.Member("data_ptr"), r.uint(v.Member("length")))
	}
	pointee := r.unsized(v)
	if !v.Has("vtable") || !isDyn(v.Member("pointer").Type.Elem()) {
		return r.wrap(pointee, "")
	}
	if isDyn(pointee.Type) {
		r.fail(value.ErrNoMember) // Its two addresses are all that there is to show.
	}
	return r.wrap(pointee, pointee.Type.Name())
}

func isDyn(t *dwarf.Type) bool { return errors.Is(t.Err, dwarf.ErrDyn) }

// unsized follows a wide pointer to a dyn, or to a struct that ends in a dyn or a slice.
func (r *reader) unsized(wide value.Value) value.Value {
	pointer := wide.Member("data_ptr|pointer")
	declared := pointer.Type.Plain().Elem()
	var t *dwarf.Type
	if wide.Has("length") {
		length := r.uint(wide.Member("length"))
		r.require(length <= MaxElements, "it claims %d elements", length)
		t = r.endingInSlice(declared, length, dwarf.MaxNesting)
	} else {
		table := r.addr(wide.Member("vtable"))
		concrete, alignment := r.Program.TypeWithTable(table, wide.Type), uint64(1)
		if !isDyn(declared) { // A table begins {drop, size, alignment}.
			alignment = r.wordAt(r.At(table, dwarf.VoidType), 2)
			r.require(alignment > 0 && alignment&(alignment-1) == 0, "its table claims the alignment %d", alignment)
		}
		t = r.endingInDyn(declared, concrete, max(alignment, 1), dwarf.MaxNesting)
	}
	return pointer.Deref().Part(0, t)
}

// tail is the last member of a struct, which is the only one that can be unsized.
func tail(t *dwarf.Type) (last dwarf.Member, exists bool) {
	if members := t.Members(); t.Kind == dwarf.Struct && len(members) > 0 {
		return members[len(members)-1], true
	}
	return last, false
}

// endingInDyn gives a type its concrete tail, which may be nil, and moves that to where its alignment puts it.
func (r *reader) endingInDyn(t, concrete *dwarf.Type, alignment uint64, depth int) *dwarf.Type {
	last, exists := tail(t)
	switch {
	case isDyn(t) && concrete != nil:
		return concrete
	case isDyn(t):
		return t
	case !exists || depth == 0:
		r.fail(value.ErrNoMember)
		return t
	}
	inner, needed := r.endingInDyn(last.Type, concrete, alignment, depth-1), max(alignment, last.Type.Alignment())
	// Nothing marks a packed struct, but only one that ends in a ManuallyDrop can be both packed and unsized.
	if needed > t.Alignment() && !isStandard(t) && strings.Contains(last.Type.QualifiedName(), "::ManuallyDrop<") {
		r.fail(errPacked)
	}
	return t.WithTail(inner, alignUp(last.Offset, needed), max(needed, t.Alignment()))
}

// endingInSlice gives a struct's tail its length.
func (r *reader) endingInSlice(t *dwarf.Type, length uint64, depth int) *dwarf.Type {
	last, exists := tail(t)
	if !exists || depth == 0 {
		r.fail(value.ErrNoMember)
		return t
	}
	var inner *dwarf.Type
	arguments := names.Arguments(t.QualifiedName())
	switch _, isStruct := tail(last.Type); {
	case !isStruct && last.Type.Size() == 1 && slices.Contains(arguments, "str"):
		inner = dwarf.StrOf(last.Type, length)
	case !isStruct, overflows(t, last), strings.Contains(t.QualifiedName(), "["+last.Type.QualifiedName()+"]"):
		inner = dwarf.SliceOf(last.Type, length)
	case t.Size() > alignUp(last.Offset, t.Alignment()), looksUnsized(last.Type):
		inner = r.endingInSlice(last.Type, length, depth-1)
	default:
		inner = dwarf.Unreadable(last.Type.Name(), errTail)
	}
	return t.WithTail(inner, last.Offset, t.Alignment())
}

// overflows reports whether a struct has no room for its last member, which then is the element of a slice.
func overflows(t *dwarf.Type, last dwarf.Member) bool { return last.Offset+last.Type.Size() > t.Size() }

// looksUnsized reports whether a struct ends in a slice, by its size or by its arguments.
func looksUnsized(t *dwarf.Type) bool {
	for range dwarf.MaxNesting {
		last, exists := tail(t)
		if !exists {
			break
		}
		arguments := names.Arguments(t.QualifiedName())
		if overflows(t, last) || slices.Contains(arguments, "["+last.Type.QualifiedName()+"]") {
			return true
		}
		t = last.Type
	}
	return false
}

// unsizedText makes the formatter of a string that is wrapped in structs, and ends in so many bytes that are not its own.
func unsizedText(terminator uint64) formatter {
	return func(r *reader, v value.Value) View {
		bytes := leaf(v, dwarf.Array)
		r.fail(bytes.Err)
		count, _ := bytes.Type.Count()
		return r.text(r.address(bytes), count-min(count, terminator), 1)
	}
}
