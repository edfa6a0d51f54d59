package pretty

import (
	"fmt"
	"iter"

	"cairn/engine/arch"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/names"
	"cairn/engine/internal/values/value"
)

// memberPointerText names the member that a pointer selects (Itanium C++ ABI, section 2.3). Its bytes can be read.
func memberPointerText(v value.Value) string {
	t, a := v.Type.Plain(), v.Memory.Arch
	data, _ := v.Bytes(t.Size())
	if t.Elem().Plain().Kind != dwarf.Procedure || len(data) != 2*a.WordSize {
		return dataMemberText(v, a.Int(data))
	}
	pointer, adjustment := a.Uint(data[:a.WordSize]), a.Int(data[a.WordSize:])
	virtual, offset := pointer&1 != 0, pointer&^1
	if a.VirtualInAdjustment {
		virtual, offset, adjustment = adjustment&1 != 0, pointer, adjustment>>1
	}
	switch {
	case !virtual && pointer == 0:
		return "nullptr"
	case !virtual:
		return addressText(v.Context, arch.Addr(pointer), t.Elem())
	}
	slot := offset / uint64(a.WordSize)
	for class, at := range subobjects(v.Context, t.Owner()) {
		if method, found := class.VirtualMethod(slot); found && at == adjustment {
			return "&" + names.Short(method.QualifiedName()) + " (virtual)"
		}
	}
	return fmt.Sprintf("virtual function %d of the base at offset %d", slot, adjustment)
}

func dataMemberText(v value.Value, offset int64) string {
	if offset == -1 {
		return "nullptr"
	}
	t := v.Type.Plain()
	owner := t.Owner()
	for class, at := range subobjects(v.Context, t.Owner()) {
		if class.Entry.Name() != "" {
			owner = class
		}
		for _, m := range class.Members() {
			// Members of a union share their offset, as empty ones do.
			if at+int64(m.Offset) == offset && m.Name != "" && !m.Static && m.Bits == 0 && sameClass(m.Type, t.Elem()) {
				return "&" + owner.Name() + "::" + m.Name
			}
		}
	}
	return fmt.Sprintf("member at offset %d", offset)
}

// subobjects yields a class, its anonymous members and its bases that are not virtual, each with its offset, the outer ones first.
func subobjects(c *value.Context, class *dwarf.Type) iter.Seq2[*dwarf.Type, int64] {
	return func(yield func(*dwarf.Type, int64) bool) {
		const most = 1024
		stack := []dwarf.Member{{Type: class}}
		for steps := 0; len(stack) > 0 && steps < most; steps++ {
			top := stack[len(stack)-1]
			stack = stack[:len(stack)-1]
			whole, err := c.Whole(top.Type)
			if err != nil {
				continue
			}
			if !yield(whole.Plain(), int64(top.Offset)) {
				return
			}
			for _, m := range whole.Plain().Members() {
				if m.Name == "" && !m.Computed.Present() {
					stack = append(stack, dwarf.Member{Type: m.Type, Offset: top.Offset + m.Offset})
				}
			}
		}
	}
}
