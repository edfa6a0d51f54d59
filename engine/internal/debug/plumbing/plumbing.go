// Package plumbing tells the code of a language's runtime and standard library from a program's own.
// It goes by where the code came from: its module, its source file, or its place among what the linker joined.
package plumbing

import (
	"debug/elf"
	"slices"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/image/module"
)

// Sanitizers are the libraries of the sanitizers' runtimes, as Stem names them.
var Sanitizers = []string{"libasan", "libhwasan", "liblsan", "libtsan", "libubsan", "libclang_rt"}

var libraries = append([]string{
	"ld", "ld64", "ld-linux", "ld-musl", "libc", "libc_malloc_debug", "libdl", "libm", "libmvec", "libpthread", "librt",
	"libatomic", "libgcc_s", "libunwind", "libstdc++", "libc++", "libc++abi", "libgfortran", "libstd",
	"libabsl", "libglog",
	"linux-gate", "linux-vdso", "linux-vdso32", "linux-vdso64", "[vdso]",
}, Sanitizers...)

// Stem gives a library's name without its version or architecture: libc for libc-2.31.so, but libc-client for libc-client.so.
func Stem(name string) string {
	stem, _, shared := strings.Cut(name, ".so")
	if !shared && name != "[vdso]" {
		return ""
	}
	for _, family := range []string{"ld-linux", "ld-musl", "libclang_rt", "libabsl"} {
		if strings.HasPrefix(stem, family) {
			return family
		}
	}
	const rustHash = 16
	base, version, _ := strings.Cut(stem, "-")
	switch {
	case base == "libc.musl":
		return "libc"
	case strings.Trim(version, "0123456789.") == "", base == "libstd" && len(version) == rustHash:
		return base
	}
	return stem
}

// sourceFolders are parts of the paths of the runtimes' sources, and of the headers whose functions end up in a program.
var sourceFolders = []string{
	"/include/c++/", "-linux-gnu/c++/", "-linux-gnueabihf/c++/", "/usr/include/", "/include/bits/", "-linux-gnu/bits/", "/lib/gcc/", "/lib/clang/",
	"/libgcc/", "/libstdc++-v3/", "/libsanitizer/", "/compiler-rt/lib/", "/libcxx/src/", "/libcxxabi/src/", "/libunwind/src/",
	"/lib/rustlib/src/rust/library/", "/runtime/cgo/", "/absl/",
}

var sourceRoots = []string{"/rustc/", "/rust/deps/", "/usr/src/rustc-"}

// IsSource reports whether a file of C, C++ or Rust belongs to a runtime.
func IsSource(path string) bool {
	return begins(path, sourceRoots) || slices.ContainsFunc(sourceFolders, func(part string) bool { return strings.Contains(path, part) })
}

func begins(text string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// Module is what is known of the plumbing in one module. Its zero is ready for use, always with the same module.
type Module struct {
	libc lazy.Value[arch.Addr]
}

// IsLibrary reports whether a whole module is a runtime's.
func IsLibrary(m *module.Module) bool { return slices.Contains(libraries, Stem(m.Name)) }

// HasLinked reports whether the code at addr lies in a C library that was linked into the module.
func (p *Module) HasLinked(m *module.Module, addr arch.Addr) bool {
	start := p.libc.Get(func() arch.Addr { return libcStart(m) })
	if start == 0 {
		return false
	}
	if m.Bias.ToFile(addr) >= m.Binary().Entry {
		return addr >= start
	}
	symbol, _ := m.SymbolAt(addr) // Cold code lies apart, ahead of all the rest.
	hot, isCold := strings.CutSuffix(symbol.Name, ".cold")
	return symbol.Name == "abort" || isCold && m.AddressOf(hot) >= start
}

// libcStart finds where the C library begins in a static program, or gives 0. It is linked last, and its start-up code first.
func libcStart(m *module.Module) arch.Addr {
	binary := m.Binary()
	if binary == nil || binary.Entry == 0 || binary.Segment(elf.PT_INTERP) != nil {
		return 0
	}
	start := m.AddressOf("__libc_start_main")
	if start < m.Bias.ToProcess(binary.Entry) || m.AddressOf("main") > start { // lld puts the result of link-time optimisation behind the libraries.
		return 0
	}
	for _, helper := range []string{"__libc_start_call_main", "libc_start_main_stage2"} {
		if addr := m.AddressOf(helper); addr != 0 {
			start = min(start, addr)
		}
	}
	return start
}
