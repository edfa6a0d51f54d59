package plumbing

import (
	"testing"

	"cairn/engine/internal/image/module"
)

func TestLibraries(t *testing.T) {
	for name, want := range map[string]bool{
		"libc.so.6": true, "libc-2.31.so": true, "libc.musl-x86_64.so.1": true, "ld-musl-aarch64.so.1": true, "ld-linux-x86-64.so.2": true,
		"librt.so.1": true, "libstdc++.so.6.0.30": true, "libstd-0123456789abcdef.so": true, "libclang_rt.asan-x86_64.so": true, "[vdso]": true,
		"librte_eal.so": false, "libc-client.so.2007e": false, "libdlib.so": false, "ld-wrapper.so": false, "libstd-extras.so": false, "ld": false,
	} {
		if IsLibrary(&module.Module{Name: name}) != want {
			t.Errorf("%s is taken for the opposite", name)
		}
	}
}

func TestSymbols(t *testing.T) {
	for symbol, want := range map[string]bool{
		"_ZN4core9panicking5panic17h0123456789abcdefE": true, "_RNvNtCs1234_4core9panicking5panic": true, "_ZSt9terminatev": true,
		"_ZNSt6vectorIiSaIiEE2atEm": true, "__cxa_throw": true, "rust_panic": true,
		"_ZN4core5parseEPi": false, "_ZN5alloc4takeEPi": false, "_ZN4shop4core4load17h0123456789abcdefE": false,
		"_Z4joinISt6vectorIiSaIiEEESt4pairIiiET_": false, "__helper": false, "rust_helper": false, "clone": false,
	} {
		if IsSymbol(symbol) != want {
			t.Errorf("%s is taken for the opposite", symbol)
		}
	}
}
