package cli_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"cairn/engine"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

func packOf(t testing.TB, args ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "crash.cairn")
	_, stderr, status := run(append([]string{"pack", "-o", path}, args...)...)
	if status != 0 {
		t.Fatalf("pack %q: status %d: %s", args, status, stderr)
	}
	inspect.Contains(t, stderr, "holds the program's memory")
	return path
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestPackGivesTheSameReportAlone(t *testing.T) {
	const link = "objcopy --only-keep-debug ledger ledger.debug && objcopy -g --add-gnu-debuglink=ledger.debug ledger"
	for name, build := range map[string]struct{ compiler, then string }{
		"plain":                  {"gcc -g", "true"},
		"debug link":             {"gcc -g", link},
		"debug link, no ID":      {"gcc -g -Wl,--build-id=none", link},
		"dwo":                    {"gcc -g -gsplit-dwarf", "true"},
		"dwp":                    {"gcc -gdwarf-4 -gsplit-dwarf", "dwp -e ledger && rm *.dwo"},
		"dwz, with its own path": {"gcc -g", "cp ledger twin && dwz -m shared.debug -M $PWD/shared.debug ledger twin"},
	} {
		t.Run(name, func(t *testing.T) {
			exe := inspect.BuildLedger(t, build.compiler)
			lab.Run(t, filepath.Dir(exe), "sh", "-c", build.then)
			core := lab.Dump(t, exe)
			want, pack := report(t, "--json", "--values", "all", core), packOf(t, core)
			must(t, os.RemoveAll(filepath.Dir(exe)))
			if diff := cmp.Diff(want, report(t, "--json", "--values", "all", pack)); diff != "" {
				t.Error(diff)
			}
			inspect.Contains(t, want, `"function":"settle"`, `savings`)
		})
	}
}

func TestPackIsPrivateAndServesGDB(t *testing.T) {
	exe := inspect.BuildLedger(t, "gcc -g")
	pack, folder := packOf(t, lab.Dump(t, exe)), t.TempDir()
	must(t, os.Remove(exe))
	if info, err := os.Stat(pack); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("%v, %v", info, err)
	}
	lab.Run(t, folder, "tar", "--zstd", "-xf", pack)
	inspect.Contains(t, lab.Run(t, folder, "gdb", "-nx", "-batch", "-iex", "set sysroot sysroot", "-iex", "set debug-file-directory sysroot/usr/lib/debug",
		"sysroot"+exe, "core", "-ex", "bt -past-main", "-ex", "info sharedlibrary"), "settle (", "__libc_start_call_main", "sysroot/lib")
	if _, stderr, status := run("pack", "-o", pack, demoCore); status != 1 || !strings.Contains(stderr, "--force replaces it") {
		t.Errorf("status %d: %s", status, stderr)
	}
}

func TestPackHasSourcesOnlyOnRequest(t *testing.T) {
	core := lab.Dump(t, inspect.BuildLedger(t, "gcc -g"))
	for flag, want := range map[string]bool{"--sources=true": true, "--sources=false": false} {
		s := inspect.Open(t, packOf(t, flag, core), engine.Options{})
		source, err := s.Source(s.Threads()[0].Stack().Place(1)) // It is still where it was compiled, outside the pack.
		if (err == nil) != want || want && (source.Differs != "" || strings.HasPrefix(source.Path, lab.Source(""))) {
			t.Errorf("%s: %v, %v", flag, source, err)
		}
	}
}

func TestPackOfAProcess(t *testing.T) {
	exe := lab.Build(t, "live/service.c", "gcc -g -pthread -w -Wl,--build-id=none")
	pid := fmt.Sprint(lab.Start(t, exe, "idle").PID)
	must(t, os.Remove(exe))
	stream, stderr, _ := run("pack", "--pid", pid, "-o", "-")
	reader := command("report", "-")
	reader.Stdin = strings.NewReader(stream)
	got, err := reader.CombinedOutput()
	if err != nil || strings.Contains(string(got), "No file was found") || strings.Contains(string(got), "Nothing shows") {
		t.Errorf("%v: %s%s", err, stderr, got)
	}
	inspect.Contains(t, string(got), "main at", "argc = 2")
}

// The file was written by the first release that had packs, and is never renewed.
func TestPackOfVersion1Opens(t *testing.T) {
	s := inspect.Open(t, lab.Source("golden/version1.cairn"), engine.Options{})
	inspect.Contains(t, inspect.Functions(s.Threads()[0]), "zone_of", "shipping_cost", "quote")
	source, err := s.Source(s.Threads()[0].Stack().Place(0))
	if err != nil || s.Origin.Host != "shop-1" || s.Origin.Time.IsZero() {
		t.Fatal(s.Origin, err)
	}
	inspect.Contains(t, string(source.Text), "shipping_cost")
}

type entry struct {
	tar.Header
	data []byte
}

func fileEntry(t *testing.T, name, from string) entry {
	data, err := os.ReadFile(from)
	must(t, err)
	return entry{tar.Header{Name: name}, data}
}

func tarOf(t *testing.T, entries ...entry) string {
	var out bytes.Buffer
	archive := tar.NewWriter(&out)
	for _, e := range entries {
		e.Size = int64(len(e.data))
		must(t, archive.WriteHeader(&e.Header))
		_, _ = archive.Write(e.data)
	}
	must(t, archive.Close())
	path := filepath.Join(t.TempDir(), "archive")
	must(t, os.WriteFile(path, out.Bytes(), 0o600))
	return path
}

func TestPackStaysInsideItself(t *testing.T) {
	exe := inspect.BuildLedger(t, "gcc -g")
	core, outside, temporary := lab.Dump(t, exe), t.TempDir(), t.TempDir()
	manifest := fmt.Sprintf(`{"version": 1, "files": [{"name": "../../../../../../../..%s", "role": "binary", "path": %q, "verified": true}]}`, exe, exe)
	pack := tarOf(t,
		entry{tar.Header{Name: "cairn-pack.json"}, []byte(manifest)},
		entry{tar.Header{Name: "../../../../../../../.." + outside + "/climbed"}, []byte("x")},
		entry{tar.Header{Name: outside + "/absolute"}, []byte("x")},
		entry{tar.Header{Name: "door", Typeflag: tar.TypeSymlink, Linkname: outside}, nil},
		entry{tar.Header{Name: "door/through"}, []byte("x")},
		entry{tar.Header{Name: "sysroot", Typeflag: tar.TypeSymlink, Linkname: "/"}, nil},
		entry{tar.Header{Name: "sysroot" + exe, Typeflag: tar.TypeLink, Linkname: exe}, nil},
		fileEntry(t, "core", core))
	t.Setenv("TMPDIR", temporary)
	_, stderr, _ := run("report", pack)
	inspect.Contains(t, stderr, "No file was found for ledger")
	inspect.Contains(t, report(t, pack, exe), "settle at") // What the user names is still used.
	for _, folder := range []string{outside, temporary} {
		if left, _ := os.ReadDir(folder); len(left) > 0 {
			t.Errorf("%s holds %v", folder, left)
		}
	}
}

func TestOrdinaryArchives(t *testing.T) {
	exe := inspect.BuildLedger(t, "gcc -g -Wl,--build-id=none")
	core, program := fileEntry(t, "bug 7/dump", lab.Dump(t, exe)), fileEntry(t, "bug 7/bin/ledger", exe)
	must(t, os.Remove(exe))
	plain, zipped := tarOf(t, program, core), filepath.Join(t.TempDir(), "bug.zip")
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, e := range []entry{core, program} {
		file, _ := archive.Create(e.Name)
		_, _ = file.Write(e.data)
	}
	must(t, archive.Close())
	must(t, os.WriteFile(zipped, out.Bytes(), 0o600))
	lab.Run(t, "", "gzip", "-k", plain)
	for _, path := range []string{plain, plain + ".gz", zipped} {
		if got := inspect.Crash(inspect.Open(t, path, engine.Options{})); got != inspect.Ledger {
			t.Errorf("%s: %s", path, got)
		}
	}
	cut := tarOf(t, program, core)
	must(t, os.Truncate(cut, int64(len(program.data)+len(core.data)*3/4)))
	second := core
	second.Name = "other"
	for path, want := range map[string]string{
		cut: "cut short", tarOf(t, program): "holds no core", tarOf(t, core, second): "an archive of 2 cores",
		tarOf(t, entry{tar.Header{Name: "cairn-pack.json"}, []byte(`{"version": 2, "files": 7}`)}, core): "a pack of version 2",
	} {
		_, stderr, _ := run("report", path)
		inspect.Contains(t, stderr, want)
	}
}

func BenchmarkPack(b *testing.B) {
	lab.EachCore(b, func(b *testing.B, core string) {
		pack := packOf(b, core)
		for name, args := range map[string][]string{"write": {"pack", "-f", "-o", pack, core}, "report": {"report", pack}} {
			b.Run(name, func(b *testing.B) {
				for b.Loop() {
					if _, stderr, status := run(args...); status != 0 {
						b.Fatal(stderr)
					}
				}
			})
		}
	})
}

func TestPackHasTheNatvisFiles(t *testing.T) {
	const natvis = `<AutoVisualizer xmlns="http://schemas.microsoft.com/vstudio/debugger/natvis/2010">
<Type Name="request"><DisplayString>request number {id}</DisplayString></Type></AutoVisualizer>`
	crashed := lab.Crash(t, "small.c", "gcc -g")
	must(t, os.WriteFile(crashed.Exe+".natvis", []byte(natvis), 0o600))
	pack := packOf(t, crashed.Core)
	must(t, os.RemoveAll(filepath.Dir(crashed.Exe)))
	inspect.Contains(t, report(t, "--values", "all", pack), "request number 42")
}
