package pretty

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/values/value"
	"cairn/engine/internal/values/variable"
)

// maxFields bounds the members of one struct, with those of its anonymous members.
const maxFields = 1 << 16

// plainView is the view of the language's own kinds of type.
func plainView(v value.Value, raw bool) View {
	t := v.Type.Plain()
	switch t.Kind {
	case dwarf.Procedure:
		addr, _ := v.Address()
		return phrase(addressText(v.Context, addr, t))
	case dwarf.Void:
		if addr, inMemory := v.Address(); inMemory && t == dwarf.VoidType {
			return View{Err: fmt.Errorf("it lies at %v, and has no type in the debug information: cast it to one", addr)}
		}
		return phrase("()")
	case dwarf.Reference:
		return View{Shape: variable.Wrapper, Inner: v.Deref().Actual()}
	case dwarf.Pointer:
		if t.Elem().IsString() && !raw { // One of Fortran's strings, which is allocatable or a pointer.
			return View{Shape: variable.Wrapper, Inner: v.Deref()}
		}
		return View{Shape: variable.Pointer, Inner: v}
	case dwarf.Array:
		return arrayView(v, raw)
	case dwarf.Struct, dwarf.Union:
		if _, variants := t.Variants(); len(variants) > 0 {
			return View{Shape: variable.Wrapper, Inner: v.Variant()}
		}
		return recordView(v)
	}
	return View{Shape: variable.Number}
}

func arrayView(v value.Value, raw bool) View {
	t := v.Type.Plain()
	d, elem := t.Dimension(), t.Elem()
	addr, inMemory := v.Address()
	text := IsText(elem) && !raw && !t.IsVector() && d.Stride == int64(elem.Size())
	switch {
	case d.Count > MaxElements:
		return View{Err: fmt.Errorf("%w: it claims %d elements", variable.ErrCorrupt, d.Count)}
	case !v.IsOpenEnded():
	case t.Entry.Unit.IsFortran() || !inMemory:
		return View{Err: errors.New("only the program knows its length: give a subscript")}
	case text:
		return View{Shape: variable.Pointer, Inner: v.Index(0).AddressOf()}
	default:
		return phrase(addr.String())
	}
	view := indexed(d.Count, v.Index)
	view.First = d.First
	if text {
		view.Shape, view.Read = variable.String, arrayText(v).read
	}
	return view
}

// unconstrained reads one of Ada's arrays, which GNAT passes as the addresses of its elements and of its bounds.
func unconstrained(r *reader, v value.Value) View {
	return r.wrap(v.Member("P_ARRAY").Deref().DescribedBy(v), "")
}

func isUnconstrained(t *dwarf.Type) bool {
	members := t.Members()
	return len(members) == 2 && members[0].Name == "P_ARRAY" && members[0].Type.Elem().IsDetached()
}

// IsText reports whether arrays of a type, and pointers to it, are strings.
func IsText(t *dwarf.Type) bool {
	plain := t.Plain()
	isCharacter := (plain.Kind == dwarf.Character && plain.Language() == dwarf.C && !isByte(t)) || isAliasOf(t, "wchar_t", "char16_t", "char32_t")
	return isCharacter && (!plain.Swapped || plain.Size() == 1) && slices.Contains([]uint64{1, 2, 4}, plain.Size())
}

func isByte(t *dwarf.Type) bool { return isAliasOf(t, "uint8_t", "int8_t") }

func isAliasOf(t *dwarf.Type, names ...string) bool {
	for hops := 0; t.Kind == dwarf.Alias && hops < dwarf.MaxNesting; t, hops = t.Elem(), hops+1 {
		if slices.Contains(names, t.Name()) {
			return true
		}
	}
	return false
}

// field is a member as it is shown. Those of anonymous structs and unions stand among their parent's.
type field struct {
	name string
	path []*dwarf.Member
}

func visibleFields(t *dwarf.Type) (fields []field) {
	budget := maxFields
	lambda := t.Entry.IsClosure()
	var collect func(t *dwarf.Type, path []*dwarf.Member)
	collect = func(t *dwarf.Type, path []*dwarf.Member) {
		for i := 0; i < len(t.Members()) && budget > 0 && len(path) < dwarf.MaxNesting; i++ {
			m := &t.Members()[i]
			f := field{m.Name, append(slices.Clip(path), m)}
			budget--
			switch {
			case m.Base && isEmpty(m.Type.Plain(), &budget):
			case m.Base:
				fields = append(fields, field{m.Type.Name(), f.path})
			case m.Name == "" && len(m.Type.Plain().Members()) > 0:
				collect(m.Type.Plain(), f.path)
			case lambda || t.Language() == dwarf.Rust: // gcc's captures, and the fields of Rust's tuples.
				fields = append(fields, field{strings.TrimPrefix(m.Name, "__"), f.path})
			default:
				fields = append(fields, f)
			}
		}
	}
	if t.Kind == dwarf.Struct || t.Kind == dwarf.Union {
		collect(t, nil)
	}
	return fields
}

func isEmpty(t *dwarf.Type, budget *int) bool {
	*budget--
	return *budget > 0 && !t.Incomplete && !slices.ContainsFunc(t.Members(), func(m dwarf.Member) bool {
		return !m.Static && (!m.Base || !isEmpty(m.Type.Plain(), budget))
	})
}

func recordView(v value.Value) View {
	t, fields := v.Type.Plain(), facts(v.Type).fields
	view := View{Shape: variable.Record, Len: uint64(len(fields)), At: func(i uint64) Item {
		f := &facts(v.Type).fields[i]
		last := f.path[len(f.path)-1]
		item := Item{Name: f.name, Value: v, Base: last.Base, Static: last.Static}
		for _, m := range f.path {
			item.Value = item.Value.Field(m)
		}
		return item
	}}
	if t.Language() == dwarf.Rust {
		if name := t.Entry.Name(); !strings.HasPrefix(name, "(") {
			view.Label, _, _ = strings.Cut(name, "<")
		}
		if len(fields) == 0 || fields[0].name == "0" {
			view.Shape = variable.Tuple
		}
		if len(fields) == 0 {
			view.Label, view.Text = "", view.Label
		}
	}
	return view
}
