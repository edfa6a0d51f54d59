package engine

import (
	"cmp"
	"slices"
	"strings"
)

var (
	plumbingModules   = []string{"libc.so", "libc-", "ld-", "libpthread", "libm.so", "libdl", "librt", "libgcc_s", "libstdc++", "libc++", "libunwind", "libasan", "libubsan", "libtsan", "linux-vdso", "linux-gate", "[vdso]"}
	plumbingFunctions = []string{"std::", "__gnu_cxx::", "__cxxabiv1::", "core::", "alloc::", "runtime.", "internal/", "__", "_Unwind_", "rust_", "panic_abort::", "panic_unwind::"}
	plumbingNames     = []string{"abort", "raise", "gsignal", "pthread_kill", "malloc_printerr", "_start", "start_thread", "clone", "clone3"}
)

func isPlumbing(p *Place) bool {
	begins := func(text string, prefixes []string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
	}
	file := cmp.Or(p.scope.Declared().Path, p.File)
	return p.Kind == Signal || (p.Module != nil && begins(p.Module.Name, plumbingModules)) || begins(p.Function, plumbingFunctions) ||
		slices.Contains(plumbingNames, p.Function) || begins(file, []string{"/rustc/", "/usr/src/rustc-"}) || strings.Contains(file, "/include/c++/") ||
		strings.Contains(file, "-linux-gnu/c++/")
}

// Focus gives the frame to look at first: the program's own, behind abort, assert and any crash handler.
func (s *Stack) Focus() int {
	start := 0
	if s.Thread.Crashed {
		start = s.interruptedByCrash()
	}
	own := -1
	for i := start; i < min(s.Len(), start+maxHandlerFrames); i++ {
		switch p := s.Place(i); {
		case p.Library:
		case p.File != "" && (own < 0 || p.Module == s.Place(own).Module || s.Place(own).Function == ""):
			return i // What came before it in its module without lines is a library that was linked in.
		case own < 0 || (s.Place(own).Function == "" && p.Function != ""):
			own = i
		}
	}
	return max(own, start)
}
