package lab

import (
	"path/filepath"
	"testing"
)

// Assembly compiles a C# file of testdata, in a folder of its own, and gives the assembly's path.
// symbols is the kind of symbol file: "mdb", "pdb", or "embedded" for a portable PDB within the assembly.
func Assembly(t testing.TB, source, symbols string) string {
	t.Helper()
	compile := func(source string, options ...string) string {
		exe := filepath.Join(t.TempDir(), filepath.Base(source[:len(source)-len(".cs")])+".exe")
		Run(t, ".", append([]string{"mcs", "-debug", "-out:" + exe, Source(source)}, options...)...)
		return exe
	}
	exe := compile(source)
	if symbols == "mdb" {
		return exe
	}
	cecil, _ := filepath.Glob("/usr/lib/mono/gac/Mono.Cecil/0.1*/Mono.Cecil.dll")
	if len(cecil) == 0 {
		t.Fatal("Mono.Cecil is missing (make test installs the tools)")
	}
	converter := compile("runtimes/ToPdb.cs", "-r:"+cecil[0], "-r:Mono.CompilerServices.SymbolWriter")
	rewritten := filepath.Join(t.TempDir(), filepath.Base(exe))
	Run(t, ".", "mono", converter, exe, rewritten, symbols)
	return rewritten
}
