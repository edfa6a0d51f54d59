package module_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"cairn/engine"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

func TestALibraryInAnothersGap(t *testing.T) {
	wide := lab.Build(t, "stacks/host.c", "gcc -DWIDE -shared -fPIC -Wl,-z,max-page-size=0x200000,-z,noseparate-code")
	host, library := lab.Build(t, "stacks/host.c", "gcc"), inspect.BuildLedger(t, "gcc -g -shared -fPIC")
	for _, filter := range []string{"0x33", "0x3"} {
		core := lab.Dump(t, "sh", "-c", `echo "$0" >/proc/self/coredump_filter; exec "$@"`, filter, host, library, wide)
		inspect.Contains(t, inspect.Crash(inspect.Open(t, core, engine.Options{})), inspect.Ledger)
	}
}

func TestALibraryWithNoPath(t *testing.T) {
	library := inspect.BuildLedger(t, "gcc -g -shared -fPIC")
	core, dir := lab.Dump(t, lab.Build(t, "stacks/host.c", "gcc -g"), library), filepath.Dir(library)
	shell(t, library, "mkdir -p whole/lib apart; cp ledger whole/lib/x.so; objcopy --only-keep-debug ledger apart/a; strip ledger -o apart/b")
	for _, options := range []engine.Options{{Executable: library}, {DebugDirs: []string{dir + "/whole"}}, {Files: []string{dir + "/apart"}}} {
		s := inspect.Open(t, core, options)
		if got := inspect.Crash(s); got != inspect.Ledger || len(s.Problems()) > 0 {
			t.Errorf("with %+v: %s, %q", options, got, s.Problems())
		}
	}
	shell(t, library, "cp ledger "+filepath.Dir(core)+"/beside")
	inspect.Contains(t, inspect.Crash(inspect.Open(t, core, engine.Options{})), inspect.Ledger)
}

func TestAProgramStartedByTheLoader(t *testing.T) {
	const glibc = "/lib64/ld-linux-x86-64.so.2"
	for _, way := range []struct{ compiler, loader, filter string }{
		{"gcc -g", glibc, "0x33"}, {"gcc -g -no-pie -Wl,--build-id=none", glibc, "0x33"}, {"gcc -g", glibc, "0x3"},
		{"musl-gcc -g", "/lib/ld-musl-x86_64.so.1", "0x33"},
	} {
		exe := inspect.BuildLedger(t, way.compiler)
		core := lab.Dump(t, "sh", "-c", `echo "$0" >/proc/self/coredump_filter; exec "$@"`, way.filter, way.loader, exe)
		shell(t, exe, "mv ledger moved")
		s := inspect.Open(t, core, engine.Options{Executable: filepath.Dir(exe) + "/moved"})
		if got := inspect.Crash(s); got != inspect.Ledger || s.Executable != exe || strings.Contains(fmt.Sprint(s.Problems()), "not used") {
			t.Errorf("%v: %s in %s, %q", way, got, s.Executable, s.Problems())
		}
	}
}

func TestDamagedFilesAreNamed(t *testing.T) {
	const linked = split + "objcopy --add-gnu-debuglink=ledger.dbg ledger; "
	const scribble = "dd if=/dev/zero of=ledger.dbg bs=1 conv=notrunc "
	for _, way := range []struct{ compiler, script, want string }{
		{"gcc -g", linked + "truncate -s -100 ledger.dbg", "ledger.dbg cannot be used: it is cut short"},
		{"gcc -g", linked + "truncate -s 100 ledger.dbg", "ledger.dbg cannot be used: it is cut short"},
		{"gcc -g", linked + ": >ledger.dbg", "ledger.dbg cannot be used: it is empty"},
		{"gcc -g", linked + scribble + "count=8", "ledger.dbg cannot be used: it is not an ELF file"},
		{"gcc -g", linked + scribble + "count=640 seek=$(($(stat -c %s ledger.dbg) - 640))", "ledger.dbg cannot be used: its table of sections"},
		{"gcc -g", linked + "gcc -g -o other *.o -Wl,--build-id=md5; objcopy --only-keep-debug other ledger.dbg", "ledger.dbg is not the debug file of ledger"},
		{"gcc -g -Wl,--build-id=none", linked + "truncate -s -100 ledger.dbg", "ledger.dbg cannot be used: it is cut short"},
		{"gcc -g", "truncate -s -100 ledger", "ledger cannot be used: it is cut short"},
		{"gcc -g", "truncate -s 5000 ledger", "ledger cannot be used: it is cut short"},
		{"gcc -g -gsplit-dwarf", "truncate -s -100 ledger.dwo", "ledger.dwo cannot be used: it is cut short"},
		{"gcc -g", "cp ledger twin; dwz -m shared -M $PWD/shared ledger twin; truncate -s -100 shared", "shared cannot be used: it is cut short"},
		{"gcc -g", "cp ledger $(dirname $core); truncate -s -100 ledger", ""},
	} {
		exe := inspect.BuildLedger(t, way.compiler)
		core := lab.Dump(t, exe)
		shell(t, exe, "core="+core+"; "+way.script)
		s := inspect.Open(t, core, engine.Options{})
		got := inspect.Crash(s)
		inspect.Contains(t, s.Problems(), way.want)
		if way.want == "" && (got != inspect.Ledger || len(s.Problems()) > 0) {
			t.Errorf("with a whole copy: %s, %q", got, s.Problems())
		}
	}
}
