// Package mono reads the Mono runtime's own records out of a snapshot: which method a piece of code is,
// how to step over it, and where its variables are. The layouts come from the runtime's debug information.
package mono

import (
	"iter"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/image/module"
	"cairn/engine/internal/runtimes/jit"
	"cairn/engine/internal/stack"
)

// Limits on the runtime's records, far above real ones.
const (
	maxName    = 1 << 12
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

// Open is for runtimes.Plugin.
func Open(t *stack.Target) stack.Runtime {
	return &jit.Runtime{Host: jit.Host{Target: t}, Find: find, Precompiled: isPrecompiled}
}

// find gives the process's Mono runtime, if it has one that can be read.
func find(host *jit.Host) []jit.Source {
	for _, m := range host.Modules.All() {
		if m != host.Modules.Main() && !strings.Contains(m.Name, "mono") || jit.Exported(m, "mono_get_root_domain") == 0 {
			continue
		}
		rt := &Runtime{host: host, module: m, debug: m.DWARF()}
		if rt.debug == nil || rt.global("appdomains_list") == 0 {
			host.Report("Managed frames have no names, as the debug information of %s is missing. Debian and Ubuntu have it in mono-runtime-dbg.", m.Name)
			return nil
		}
		return []jit.Source{rt}
	}
	return nil
}

// isPrecompiled reports whether a module's name is one that Mono gives to an assembly compiled ahead of time.
func isPrecompiled(m *module.Module) bool {
	return strings.HasSuffix(m.Name, ".dll.so") || strings.HasSuffix(m.Name, ".exe.so")
}

// MethodAt gives the method whose code holds addr, or nil.
func (rt *Runtime) MethodAt(addr arch.Addr) *jit.Method {
	if rt.host.Modules.At(addr) != nil {
		return rt.precompiledAt(addr)
	}
	return rt.compiledAt(addr)
}

func (r *reader) domains() iter.Seq[record] {
	count := r.Uint(r.global("appdomain_list_size"), 2)
	return r.Each(r.Pointer(r.global("appdomains_list")), count, "MonoDomain")
}

// images yields the main module of each assembly that is loaded, once.
func (r *reader) images() iter.Seq[record] {
	return func(yield func(record) bool) {
		seen := map[arch.Addr]bool{}
		for domain := range r.domains() {
			for link := range domain.Follow("domain_assemblies", "GSList").Chain("next") {
				if image := link.Follow("data", "MonoAssembly").Follow("image", "MonoImage"); !seen[image.Addr] {
					seen[image.Addr] = true
					if !yield(image) {
						return
					}
				}
			}
		}
	}
}
