package heap

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"cairn/engine/internal/image/module"
)

// others are the allocators that Cairn does not read, each with how its library's name starts and a symbol that shows it linked in.
var others = [...]struct{ name, library, symbol string }{
	{"AddressSanitizer's allocator", "libasan.", "__asan_init"},
	{"AddressSanitizer's allocator", "libclang_rt.asan", "__hwasan_init"},
	{"ThreadSanitizer's allocator", "libtsan.", "__tsan_init"},
	{"MemorySanitizer's allocator", "libclang_rt.msan", "__msan_init"},
	{"LeakSanitizer's allocator", "liblsan.", "__lsan_init"},
	{"jemalloc", "libjemalloc", "mallctl"},
	{"jemalloc", "libjemalloc", "je_mallctl"},
	{"jemalloc", "libjemalloc", "_rjem_malloc"},
	{"tcmalloc", "libtcmalloc", "tc_malloc"},
	{"tcmalloc", "libtcmalloc", "TCMallocInternalMalloc"},
	{"mimalloc", "libmimalloc", "mi_free"},
	{"TBB's allocator", "libtbbmalloc_proxy", "__TBB_malloc_proxy"},
	{"musl's allocator", "ld-musl-", "__malloc_context"},
	{"musl's allocator", "libc.musl-", "__init_libc"},
}

// otherAllocator names another allocator that the process has, or gives "".
func (r *Reader) otherAllocator() string {
	modules, main := r.Modules.All(), r.Modules.Main()
	for _, other := range others {
		if r.Program.HasLibrary(other.library) {
			return other.name
		}
	}
	for _, other := range others {
		if main != nil && main.AddressOf(other.symbol) != 0 {
			return other.name
		}
	}
	// musl's loader is a link to its libc.so, whereas glibc's file has a version in its name.
	if slices.ContainsFunc(modules, func(m *module.Module) bool { return m.Name == "libc.so" && strings.Contains(m.Path, "musl") }) {
		return "musl's allocator"
	}
	return ""
}

// whyNoBlocks explains a process in which glibc's allocator has handed out nothing that can be found. It is nil if that is the truth.
func (r *Reader) whyNoBlocks(other string) error {
	main := r.Modules.Main()
	switch libraries := r.libraries(); {
	case other != "":
		return fmt.Errorf("the program uses %s, whose blocks Cairn does not read", other)
	case r.allocator() != nil && main != nil && !slices.Contains(libraries, main) && main.AddressOf("malloc") != 0:
		return errors.New("the program has a malloc of its own, whose blocks Cairn does not read")
	case r.allocator() != nil:
		return nil
	case len(libraries) == 0 && main != nil:
		return errors.New("it is a Go program without a C library, and Cairn does not read Go's own heap")
	case len(libraries) > 0:
		c := newCursor(r.Memory)
		for _, span := range r.variablesOf(libraries[0]) {
			if addr, missing := c.firstMissing(span); missing {
				return fmt.Errorf("the allocator's records cannot be read: %w", whyMissing(r.Memory, addr))
			}
		}
	}
	return errors.New("no arena of glibc's allocator is found: the program has none, or it is damaged or of a release that Cairn does not know")
}
