package mono

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/runtimes/records"
)

func (rt *Runtime) global(name string) arch.Addr {
	return rt.globals.Get(name, func() arch.Addr { return rt.module.AddressOf(name) })
}

// layout finds one of the runtime's structs or enumerations, or nil. "A->b" is what that member points to.
func (rt *Runtime) layout(name string) *dwarf.Type {
	return rt.layouts.Get(name, func() *dwarf.Type {
		if owner, path, indirect := strings.Cut(name, "->"); indirect {
			if m := rt.member(owner, path); m.t != nil && m.t.Kind == dwarf.Pointer {
				return m.t.Elem().Plain()
			}
			return nil
		}
		if unit := rt.debug.UnitAt(rt.module.Bias.ToFile(rt.global(definedBeside(name)))); unit != nil {
			if t := definitionOf(name, unit.Lookup); t != nil {
				return t
			}
		}
		return definitionOf(name, func(name string) iter.Seq[dwarf.Entry] { return rt.debug.Lookup(name, true) })
	})
}

// definedBeside names a function whose unit defines a type, which spares a search of all units.
func definedBeside(name string) (function string) {
	switch name {
	case "MonoClassDef", "MonoClassGenericInst":
		return "mono_class_get_field_count"
	case "MonoMethodInflated", "MonoWrapperType":
		return "mono_method_is_generic_sharable"
	case "DebugDomainInfo":
		return "mono_debug_add_method"
	case "MonoConcurrentHashTable":
		return "mono_conc_hashtable_new"
	case "GHashTable", "Slot":
		return "monoeg_g_hash_table_new"
	}
	return "mono_aot_get_method"
}

func definitionOf(name string, lookup func(string) iter.Seq[dwarf.Entry]) *dwarf.Type {
	for _, spelling := range []string{name, "_" + name} {
		for entry := range lookup(spelling) {
			if t := entry.AsType().Plain(); (t.Kind == dwarf.Struct || t.Kind == dwarf.Enum) && !t.Incomplete {
				return t
			}
		}
	}
	return nil
}

// member is where a struct keeps one of its members.
type member struct {
	records.Member
	t *dwarf.Type // Nil where there is no such member.
}

// member follows a path such as "d.method" into a struct.
func (rt *Runtime) member(structure, path string) member {
	return rt.members.Get([2]string{structure, path}, func() (m member) {
		t := rt.layout(structure)
		for name := range strings.SplitSeq(path, ".") {
			if t == nil {
				return member{}
			}
			members := t.Members()
			i := slices.IndexFunc(members, func(m dwarf.Member) bool { return m.Name == name })
			if i < 0 {
				return member{}
			}
			t = members[i].Type.Plain()
			m = member{records.Member{Offset: m.Offset + members[i].Offset, Size: t.Size(), BitOffset: members[i].BitOffset, Bits: members[i].Bits}, t}
		}
		return m
	})
}

// layouts gives the runtime's debug information as records.Layouts.
type layouts struct{ *Runtime }

func (l layouts) Member(structure, path string) (records.Member, error) {
	m := l.member(structure, path)
	if m.t == nil {
		return records.Member{}, l.lacks(structure + "." + path)
	}
	return m.Member, nil
}

func (l layouts) SizeOf(structure string) (uint64, error) {
	if t := l.layout(structure); t != nil {
		return t.Size(), nil
	}
	return 0, l.lacks(structure)
}

func (rt *Runtime) lacks(name string) error {
	rt.host.Report("This version of Mono is not fully understood: its debug information has no %s.", name)
	return fmt.Errorf("this version of Mono has no %s", name)
}
