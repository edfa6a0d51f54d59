package hotspot

import (
	"fmt"
	"slices"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/runtimes/records"
)

// word is the size of a pointer, and of a slot in a frame, on the processors that are read.
const word = 8

// releases are those whose records are known beyond what they say of themselves.
var releases = []int{17, 21, 25}

// vm is a HotSpot virtual machine in memory. It needs no more of a snapshot, so it also serves while one is being taken.
// It is safe for concurrent use.
type vm struct {
	memory  *memory.Space
	machine *machine
	layouts *layouts
	release int
	flags   map[string]arch.Addr
	heap    heap
	cache   codeCache

	classes  lazy.Map[arch.Addr, *class]
	methods  lazy.Map[arch.Addr, *method]
	blobs    lazy.Map[arch.Addr, *blob]
	sites    lazy.Map[arch.PC, *site]
	threads  lazy.Value[*threadList]
	locks    lazy.Value[*monitors]
	owners   lazy.Value[*holders]
	boot     lazy.Value[map[string]arch.Addr]
	entering lazy.Value[arch.Addr]
}

// newVM recognises a virtual machine. Its error completes the words "as".
func newVM(space *memory.Space, from exports) (*vm, error) {
	describe := machines[space.Arch]
	if describe == nil {
		return nil, fmt.Errorf("HotSpot's records are read on amd64 and arm64, and this is %s", space.Arch.Name)
	}
	v := &vm{memory: space, machine: describe()}
	r := v.reader()
	v.layouts = readLayouts(&r.Reader, from)
	r.Layouts = v.layouts
	v.release = int(r.static("Abstract_VM_Version::_vm_major_version"))
	if r.Err == nil && !slices.Contains(releases, v.release) {
		return nil, fmt.Errorf("this is HotSpot %d, and those that are read are 17, 21 and 25", v.release)
	}
	v.flags = r.readFlags()
	v.heap, v.cache = r.readHeap(), r.readCodeCache()
	if r.Err != nil {
		return nil, fmt.Errorf("the JVM's records cannot be read: %w", r.Err)
	}
	return v, nil
}

// reader serves one task, on one goroutine.
type reader struct {
	records.Reader
	*vm
	nesting int // Of collections that wrap others.
}

type record = records.Record

func (v *vm) reader() *reader {
	return &reader{Reader: records.Reader{Memory: v.memory, Layouts: v.layouts}, vm: v}
}

func (r *reader) staticAt(name string) arch.Addr {
	s, found := r.layouts.statics[name]
	if !found {
		r.Fail(lacks(name))
	}
	return s.addr
}

// static reads a static member as a number or an address.
func (r *reader) static(name string) arch.Addr {
	return arch.Addr(r.Uint(r.staticAt(name), r.layouts.statics[name].size))
}

func (r *reader) constant(name string) int64 {
	value, found := r.layouts.constants[name]
	if !found {
		r.Fail(lacks(name))
	}
	return value
}

func (r *reader) sizeOf(structure string) arch.Addr { return arch.Addr(r.SizeOf(structure)) }

// slot reads the word that lies so many words from addr.
func (r *reader) slot(addr arch.Addr, index int64) arch.Addr {
	return r.Pointer(addr.Add(index * word))
}

// require fails unless something holds of the records.
func (r *reader) require(holds bool) {
	if !holds {
		r.Fail(records.ErrDamaged)
	}
}

// readFlags finds the values of the -XX options.
func (r *reader) readFlags() map[string]arch.Addr {
	const maxFlags = 1 << 13
	flags := map[string]arch.Addr{}
	first, size := r.static("JVMFlag::flags"), r.sizeOf("JVMFlag")
	for i := range min(r.static("JVMFlag::numFlags"), maxFlags) {
		flag := r.At(first+i*size, "JVMFlag")
		flags[cString(&r.Reader, flag.Pointer("_name"))] = flag.Pointer("_addr")
	}
	return flags
}

// flag reads an option that is a boolean or a small number. One that this release lacks is 0.
func (r *reader) flag(name string) uint64 {
	if addr := r.flags[name]; addr != 0 {
		return r.Uint(addr, 1)
	}
	return 0
}

// symbol reads a Symbol, in which the runtime keeps each name from a class file.
func (r *reader) symbol(addr arch.Addr) string {
	s := r.At(addr, "Symbol")
	text := string(r.Bytes(s.Place("_body"), s.Uint("_length")))
	r.require(text != "" && !strings.Contains(text, "\x00")) // Class files write that character in two bytes.
	return text
}

// array gives the length and the first element of an Array<T> with elements of up to four bytes.
func (r *reader) array(addr arch.Addr) (length uint64, first arch.Addr) {
	a := r.At(addr, "Array<int>")
	return a.Uint("_length"), a.Place("_data")
}
