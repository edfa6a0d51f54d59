package plumbing

import (
	"slices"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/debug/names"
	"cairn/engine/internal/image/module"
)

// What the languages and their ABIs keep for their runtimes, which a linker may copy into any module.
var (
	reservedPrefixes = []string{
		"__cxa_", "__gxx_personality", "_Unwind_", "__clang_call_terminate",
		"__libc_", "__GI_", "__pthread_", "__assert_fail", "__stack_chk_fail",
		"__asan_", "__hwasan_", "__lsan_", "__msan_", "__tsan_", "__ubsan_", "__sanitizer_", "__interceptor_", "___interceptor_",
		"__rust_", "__rdl_", "__rg_",
	}
	reservedNames = []string{
		"_start", "_start_c", "abort", "raise", "malloc_printerr", "_int_free", "_int_malloc", "rust_panic", "rust_begin_unwind",
		"abort_message", "__abort_message", "_ZL28demangling_terminate_handlerv", // libc++abi's.
	}

	namespaces = []string{
		"std", "__gnu_cxx", "__cxxabiv1", "__pstl", "__sanitizer", "__asan", "__hwasan", "__lsan", "__msan", "__tsan", "__ubsan",
	}
	crates = []string{"std", "core", "alloc", "panic_abort", "panic_unwind", "compiler_builtins", "__rustc"}
)

// HasSymbol reports whether the symbol at addr is one that only a runtime defines. It is for code that has no source.
func HasSymbol(m *module.Module, addr arch.Addr) bool {
	symbol, found := m.SymbolAt(addr)
	if !found || IsSymbol(symbol.Name) {
		return found
	}
	for _, alias := range m.Aliases(symbol) { // free is also __libc_free, or a sanitizer's __interceptor_free.
		if symbol.Size > 0 && begins(alias.Name, reservedPrefixes) {
			return true
		}
	}
	return false
}

// IsSymbol reports whether a mangled name is one that only a runtime defines.
func IsSymbol(symbol string) bool {
	if begins(symbol, reservedPrefixes) || slices.Contains(reservedNames, strings.TrimSuffix(symbol, ".cold")) {
		return true
	} else if !names.IsMangled(symbol) {
		return false
	}
	name := names.Demangle(symbol)
	outermost, _, _ := strings.Cut(strings.TrimLeft(name, "<&"), "::")
	if names.IsRust(symbol) {
		return slices.Contains(crates, outermost)
	}
	// A sanitizer's private functions stand in no namespace, but take its types.
	private := strings.HasPrefix(symbol, "_ZL") && (strings.Contains(symbol, "7__ubsan") || strings.Contains(symbol, "11__sanitizer"))
	return private || slices.Contains(namespaces, outermost) || begins(name, []string{"operator new", "operator delete"})
}
