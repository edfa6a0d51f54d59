package hotspot

import (
	"context"
	"encoding/binary"
	"flag"
	"slices"
	"sync"
	"testing"

	"cairn/engine/arch"
	"cairn/engine/internal/capture/core"
	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/capture/target"
	"cairn/engine/internal/debug/program"
	"cairn/engine/internal/diagnose"
	"cairn/engine/internal/image/module"
	"cairn/engine/internal/stack"
	"cairn/engine/internal/values/variable"
	"cairn/testdata/lab"
)

var fuzzedCore = flag.String("core", "", "the core of a JVM for FuzzMemory to damage, in place of one that it makes")

func FuzzBytecode(f *testing.F) {
	f.Add([]byte("\x03\x3c\x1b\x10\x0a\xa2\x00\x09\x84\x01\x01\xa7\xff\xf7\xb1"), 5, "(I[[JLa;)V")
	f.Add([]byte("\x1a\xaa\x00\x00\x00\x00\x00\x13\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x13\xc4\x37\x00\x01\xb1"), 24, "([")
	f.Fuzz(func(_ *testing.T, code []byte, bci int, descriptor string) {
		if flow := newFlow(code, []handler{{0, 3, bci}}); flow.starts(bci) {
			flow.typeAt(bci, 1)
			flow.mayLoad(bci, 1)
		}
		for _, parameter := range (&method{descriptor: descriptor}).parameterTypes() {
			typeName(parameter)
		}
	})
}

func TestTypesOfSlots(t *testing.T) {
	// long a = 0; if (p) { int b = 0; } else { Object b = null; } return a;
	f := newFlow([]byte("\x09\x40\x1a\x99\x00\x08\x03\x3e\xa7\x00\x05\x01\x4e\x1f\xad"), nil)
	got := []string{f.typeAt(0, 1), f.typeAt(13, 1), f.typeAt(13, 2), f.typeAt(8, 3), f.typeAt(13, 3)}
	if want := []string{"", "J", "", "I", ""}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if !f.mayLoad(2, 1) || f.mayLoad(0, 1) || f.mayLoad(3, 0) || len(sizes) != opJsrW+1 {
		t.Error("a slot's value is needed where it is not, or the reverse")
	}
}

// damaged is a process whose memory differs in some bytes. It notes each address that is read.
type damaged struct {
	whole   *memory.Space
	changes map[arch.Addr]byte
	mutex   sync.Mutex
	read    map[arch.Addr]bool
}

func (d *damaged) view(_ *memory.Region, addr arch.Addr) []byte {
	data, _ := d.whole.View(addr)
	if d.read != nil {
		d.mutex.Lock()
		d.read[addr] = true
		d.mutex.Unlock()
	}
	const reach = 256
	copied := false
	for at, b := range d.changes {
		if offset := at - addr; offset >= reach && offset < arch.Addr(len(data)) {
			data = data[:offset]
		} else if offset < arch.Addr(len(data)) {
			if !copied {
				data, copied = slices.Clone(data[:min(len(data), reach)]), true
			}
			data[offset] = b
		}
	}
	return data
}

// readAll reads all that a report would of the JVM, and counts the frames of Java.
func (d *damaged) readAll(process *target.Process, modules *module.Set) (frames int) {
	space := memory.NewSpace(d.whole.Arch, slices.Clone(d.whole.Regions), nil)
	for i := range space.Regions {
		space.Regions[i].Writable, space.Regions[i].Dumped = false, 0
	}
	space.FromFile, modules.Memory = d.view, space
	t := stack.NewTarget(process, &program.Program{Modules: modules, Context: context.Background(), Busy: func(string) func() { return func() {} }})
	t.Read = func(work func()) error { work(); return nil }
	rt := Open(t).(*Runtime)
	defer rt.Close()
	t.Start([]stack.Runtime{rt})
	(&diagnose.Case{Target: t}).Findings()
	tasks, _ := t.AllTasks()
	for _, thread := range slices.Concat(t.Threads, tasks) {
		if rt.Waiting(thread) == "" {
			continue
		}
		for i := range min(thread.Len(), 100) {
			if f := thread.Frame(i); f.Language == "java" {
				frames++
				open(slices.Concat(f.Parameters(), f.Locals()), !f.Library)
			}
		}
	}
	return frames
}

func open(variables []variable.Variable, deeper bool) {
	for _, v := range variables {
		if v.Parts != nil && deeper {
			open(v.Parts.Page(nil, 0, 4), false)
		}
	}
}

// FuzzMemory changes bytes among those that are read of a real JVM. Each six bytes of its input are a place, a distance and a byte.
func FuzzMemory(f *testing.F) {
	path := *fuzzedCore
	if path == "" {
		folder := f.TempDir()
		lab.Run(f, folder, "javac", "-J-XX:TieredStopAtLevel=1", "-encoding", "UTF-8", "-g", "-d", ".", lab.Source("java/Shop.java"))
		path = lab.Dump(f, "env", "MALLOC_ARENA_MAX=1", "java", "-cp", folder, "-Xbatch", "-Xmx32m", "-Xss512k",
			"-XX:CompressedClassSpaceSize=32m", "-XX:ReservedCodeCacheSize=32m", "Shop", "account", "abort")
	}
	process, err := core.Open(f.Context(), path, func(int64, int64) {})
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { _ = process.Release() })
	modules := module.NewSet(process, module.Options{})
	f.Cleanup(modules.Close)
	clean := &damaged{whole: modules.Memory, read: map[arch.Addr]bool{}}
	if clean.readAll(process, modules) == 0 {
		f.Fatal("the core has no frame of Java")
	}
	var places []arch.Addr
	for addr := range clean.read {
		if modules.At(addr) == nil || addr%64 == 0 { // Else nearly all would be the names in libjvm's tables.
			places = append(places, addr)
		}
	}
	slices.Sort(places)
	for _, seed := range []string{"\x01\x02\x03\x04\x00\xff", "It reads the same wherever the bytes came from, or says that they are damaged."} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(_ *testing.T, input []byte) {
		d := &damaged{whole: clean.whole, changes: map[arch.Addr]byte{}}
		for ; len(input) >= 6 && len(d.changes) < 32; input = input[6:] {
			d.changes[places[int(binary.LittleEndian.Uint32(input))%len(places)]+arch.Addr(input[4]%4)] = input[5]
		}
		d.readAll(process, modules)
	})
}
