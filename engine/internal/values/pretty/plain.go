package pretty

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/values/value"
)

// maxFields bounds the members of one struct, with those of its anonymous members.
const maxFields = 1 << 16

// plainView is the view of the language's own kinds of type.
func plainView(v value.Value, raw bool) View {
	t := v.Type.Plain()
	switch t.Kind {
	case dwarf.Unknown:
		return View{Err: errors.New("its type cannot be read")}
	case dwarf.Procedure:
		addr, _ := v.Address()
		return phrase(addressText(v.Context, addr, t))
	case dwarf.Void:
		if addr, inMemory := v.Address(); inMemory && t == dwarf.VoidType {
			return View{Err: fmt.Errorf("it lies at %v, and has no type in the debug information: cast it to one", addr)}
		}
		return phrase("()")
	case dwarf.Reference:
		return View{Shape: Wrapper, Inner: v.Deref().Actual()}
	case dwarf.Pointer:
		return View{Shape: Pointer, Inner: v}
	case dwarf.Array:
		count, _ := t.Count()
		view := indexed(count, v.Index)
		if addr, inMemory := v.Address(); isText(t.Elem()) && !raw {
			view.Shape, view.text = String, characters{source: v, count: count, width: t.Elem().Size(), terminated: true}
		} else if count == 0 && inMemory && t.Language() == dwarf.C {
			return phrase(addr.String()) // A flexible array member, whose length only the program knows.
		}
		return view
	case dwarf.Struct, dwarf.Union:
		if _, variants := t.Variants(); len(variants) > 0 {
			return View{Shape: Wrapper, Inner: v.Variant()}
		}
		return recordView(v)
	}
	return View{Shape: Scalar, Inner: v}
}

// isText reports whether arrays of a type, and pointers to it, are strings.
func isText(t *dwarf.Type) bool {
	plain := t.Plain()
	isCharacter := (plain.Kind == dwarf.Character && plain.Language() == dwarf.C && !isByte(t)) || isAliasOf(t, "wchar_t", "char16_t", "char32_t")
	return isCharacter && slices.Contains([]uint64{1, 2, 4}, plain.Size())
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
	lambda := t.Kind == dwarf.Struct && strings.HasSuffix(t.QualifiedName(), "{lambda}")
	var collect func(t *dwarf.Type, path []*dwarf.Member)
	collect = func(t *dwarf.Type, path []*dwarf.Member) {
		for i := 0; i < len(t.Members()) && budget > 0 && len(path) < dwarf.MaxNesting; i++ {
			m := &t.Members()[i]
			f := field{m.Name, append(slices.Clip(path), m)}
			switch budget--; {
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
	view := View{Shape: Record, Len: uint64(len(fields)), Items: func(start uint64) iter.Seq[Item] {
		return func(yield func(Item) bool) {
			for _, f := range fields[min(start, uint64(len(fields))):] {
				last := f.path[len(f.path)-1]
				item := Item{Name: f.name, Value: v, Base: last.Base, Static: last.Static}
				for _, m := range f.path {
					item.Value = item.Value.Field(m)
				}
				if !yield(item) {
					return
				}
			}
		}
	}}
	if t.Language() == dwarf.Rust {
		if name := t.Entry.Name(); !strings.HasPrefix(name, "(") {
			view.Label, _, _ = strings.Cut(name, "<")
		}
		if len(fields) == 0 || fields[0].name == "0" {
			view.Shape = Tuple
		}
	}
	return view
}

// listed is a view of a few values, named by their positions.
func listed(shape Shape, label string, values ...value.Value) View {
	view := indexed(uint64(len(values)), func(i uint64) value.Value { return values[i] })
	view.Shape, view.Label = shape, label
	return view
}

func elementName(i uint64) string { return "[" + strconv.FormatUint(i, 10) + "]" }
