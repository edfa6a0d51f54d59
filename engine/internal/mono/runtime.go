// Package mono reads the Mono runtime's own records out of a snapshot: which method a piece of code is,
// how to step over it, and where its variables are. The layouts come from the runtime's debug information.
package mono

import (
	"iter"
	"slices"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/dwarf"
	"cairn/engine/internal/jit"
	"cairn/engine/internal/lazy"
	"cairn/engine/internal/module"
)

// Limits on the runtime's records, far above real ones.
const (
	maxName    = 1 << 12
	maxEntries = 1 << 22 // In any one table or list.
	maxNesting = 32      // Of types within types.
	maxParts   = 1 << 12 // Of the types that make up one name.
)

// Runtime is the Mono runtime of one snapshot. It is a [jit.Source].
type Runtime struct {
	host   *jit.Host
	module *module.Module
	debug  *dwarf.Data

	globals     lazy.Map[string, arch.Addr]
	layouts     lazy.Map[string, *dwarf.Type]
	members     lazy.Map[[2]string, member]
	methods     lazy.Map[arch.Addr, *jit.Method] // By the start of their code.
	assemblies  lazy.Map[arch.Addr, *assembly]   // By MonoImage.
	mapped      lazy.Value[[]mappedFile]
	precompiled lazy.Value[[]*precompiled]
	records     lazy.Value[map[arch.Addr]arch.Addr] // Debug records, by their code.
	structs     lazy.Value[map[string][]arch.Addr]
}

// Find gives the process's Mono runtime, or nil if it has none that can be read.
func Find(host *jit.Host) *Runtime {
	for _, m := range host.Modules.All() {
		if m != host.Modules.Main() && !strings.Contains(m.Name, "mono") || jit.Exported(m, "mono_get_root_domain") == 0 {
			continue
		}
		rt := &Runtime{host: host, module: m, debug: m.DWARF()}
		if rt.debug == nil || rt.global("appdomains_list") == 0 {
			host.Report("Managed frames have no names, as the debug information of %s is missing. Debian and Ubuntu have it in mono-runtime-dbg.", m.Name)
			return nil
		}
		return rt
	}
	return nil
}

// IsPrecompiled reports whether a module's name is one that Mono gives to an assembly compiled ahead of time.
func IsPrecompiled(name string) bool {
	return strings.HasSuffix(name, ".dll.so") || strings.HasSuffix(name, ".exe.so")
}

// MethodAt gives the method whose code holds addr, or nil.
func (rt *Runtime) MethodAt(addr arch.Addr) *jit.Method {
	if rt.host.Modules.At(addr) != nil {
		return rt.precompiledAt(addr)
	}
	return rt.compiledAt(addr)
}

func (rt *Runtime) global(name string) arch.Addr {
	return rt.globals.Get(name, func() arch.Addr {
		for _, table := range rt.module.SymbolTables() {
			for symbol := range table.Named(name) {
				return rt.module.Bias.ToProcess(symbol.Addr)
			}
		}
		return 0
	})
}

// layout finds one of the runtime's structs or enumerations, or nil. "A->b" is what that member points to.
// The units of a few functions have most, which spares a search of all.
func (rt *Runtime) layout(name string) *dwarf.Type {
	return rt.layouts.Get(name, func() *dwarf.Type {
		if owner, path, indirect := strings.Cut(name, "->"); indirect {
			if m := rt.member(owner, path); m.t != nil && m.t.Kind == dwarf.Pointer {
				return m.t.Elem().Plain()
			}
			return nil
		}
		var lookups []func(string) iter.Seq[dwarf.Entry]
		for _, function := range []string{"mono_debug_add_method", "mono_jit_info_table_find", "monoeg_g_hash_table_new", "mono_aot_get_method", "mono_mb_new"} {
			if unit := rt.debug.UnitAt(rt.module.Bias.ToFile(rt.global(function))); unit != nil {
				lookups = append(lookups, unit.Lookup)
			}
		}
		for _, lookup := range append(lookups, func(name string) iter.Seq[dwarf.Entry] { return rt.debug.Lookup(name, true) }) {
			for _, spelling := range []string{name, "_" + name} {
				for entry := range lookup(spelling) {
					if t := entry.AsType().Plain(); (t.Kind == dwarf.Struct || t.Kind == dwarf.Enum) && !t.Incomplete {
						return t
					}
				}
			}
		}
		return nil
	})
}

// member is where a struct keeps one of its members.
type member struct {
	offset, size uint64
	bitOffset    uint64
	bits         uint64      // Zero unless it is a bitfield.
	t            *dwarf.Type // Nil where there is no such member.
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
			m = member{m.offset + members[i].Offset, t.Size(), members[i].BitOffset, members[i].Bits, t}
		}
		return m
	})
}

func (r *reader) domains() iter.Seq[record] {
	count := r.uint(r.global("appdomain_list_size"), 2)
	return r.each(r.pointer(r.global("appdomains_list")), count, "MonoDomain")
}

// images yields the main module of each assembly that is loaded, once.
func (r *reader) images() iter.Seq[record] {
	return func(yield func(record) bool) {
		seen := map[arch.Addr]bool{}
		for domain := range r.domains() {
			for link := range domain.follow("domain_assemblies", "GSList").chain("next") {
				if image := link.follow("data", "MonoAssembly").follow("image", "MonoImage"); !seen[image.addr] {
					if seen[image.addr] = true; !yield(image) {
						return
					}
				}
			}
		}
	}
}
